package scripts;

import static com.sun.jdi.request.StepRequest.*;

import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.EventRequest;
import driver.Script;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

public class Breakpoints extends Script {
    public void lines() throws Exception {
        for (String mark : "first loop case catch finally lambda return default initialiser constructor".split(" ")) {
            breakAt(mark);
        }
    }

    public void everyInstruction() throws Exception {
        Method method = method("", "arithmetic");
        byte[] before = method.bytecodes();
        breakAt(method.location());
        go();
        deleteRequests();
        // Stepping tells where instructions begin.
        var starts = new ArrayList<Location>();
        for (Location at = method.location(); at.method().equals(method); ) {
            starts.add(at);
            at = ((StepEvent) step(STEP_MIN, STEP_OVER)).location();
        }
        starts.forEach(this::breakAt);
        say("code: " + HexFormat.of().formatHex(before));
    }

    public void conditional() throws Exception {
        breakAt("add");
        condition = event -> {
            try {
                return ((BooleanValue) call("", "isChosen", local(0, "i"))).value();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        };
        for (int i = 0; i < 2; i++) {
            go();
            showFrames();
        }
    }

    public void filters() throws Exception {
        runTo("items");
        Location visit = method("Item", "visit").location();
        var third = requests.createBreakpointRequest(visit);
        third.addCountFilter(3);
        third.enable();
        var second = requests.createBreakpointRequest(visit);
        second.addInstanceFilter(object(0, "two"));
        second.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        second.enable();
        for (int i = 0; i < 5; i++) {
            go();
            showFrame(0);
        }
    }

    public void toggled() throws Exception {
        Location at = type("").locationsOfLine(line("toggled")).get(0);
        var first = breakAt(at);
        var second = breakAt(at);
        go();
        delete(second);
        go();
        first.disable();
        step(STEP_OVER);
        step(STEP_OVER);
        step(STEP_OVER);
        first.enable();
        step(STEP_OVER);
        showFrames();
        delete(first);
    }

    public void methods() {
        traceMethods();
    }

    /** In methods that are native, or that a VM may replace. */
    public void expandedIntrinsic() throws Exception {
        runTo("warm");
        var request = requests.createBreakpointRequest(method("java.lang.Long", "bitCount").location());
        request.addThreadFilter(thread);
        request.enable();
        breakAt("counted");
        go();
        showFrame(1);
        deleteRequests();
    }

    public void library() throws Exception {
        runTo("library");
        var entries = requests.createMethodEntryRequest();
        var exits = requests.createMethodExitRequest();
        entries.addThreadFilter(thread);
        exits.addThreadFilter(thread);
        entries.addClassFilter("java.lang.Runtime");
        exits.addClassFilter("java.lang.Runtime");
        entries.enable();
        exits.enable();
        for (Method method : List.of(method("java.lang.String", "length"),
                type("java.util.Arrays").methodsByName("equals", "([I[I)Z").get(0))) {
            var request = requests.createBreakpointRequest(method.location());
            request.addThreadFilter(thread);
            request.addCountFilter(1);
            request.enable();
        }
        breakAt("called");
        while (((Locatable) go()).location().lineNumber() != line("called")) showFrame(1);
        deleteRequests();
    }
}
