import java.lang.instrument.Instrumentation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jol.info.ClassLayout;
import org.openjdk.jol.info.FieldLayout;
import org.openjdk.jol.info.GraphLayout;
import org.openjdk.jol.vm.VM;

/** Sizes differ between VMs, so this prints whether JOL's are right. */
public class Layouts {
    static Instrumentation instrumentation;

    static class Base {
        byte flag = 7;
        long serial = 0x1122334455667788L;
    }

    static class Derived extends Base {
        int count = 123_456;
        short small = -2;
        Object link = this;
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) {
        var vm = VM.current();
        System.out.println("references of " + vm.sizeOfField("oop") + " bytes, aligned to " + vm.objectAlignment());
        Map<Integer, String> map = new HashMap<>(Map.of(1000, "one", 2000, "two"));
        for (Object object : List.of(new Object(), 1, 1L, "text", new Base(), new Derived(), map, new byte[0], new byte[9], new long[3], new Object[5])) {
            ClassLayout layout = ClassLayout.parseInstance(object);
            System.out.println(object.getClass().getName() + " " + (layout.instanceSize() == instrumentation.getObjectSize(object)));
            layout.toPrintable();
        }

        Derived derived = new Derived();
        Map<String, Long> offsets = new HashMap<>();
        for (FieldLayout field : ClassLayout.parseClass(Derived.class).fields()) offsets.put(field.name(), field.offset());
        System.out.println(vm.getByte(derived, offsets.get("flag")) + " " + vm.getLong(derived, offsets.get("serial")) + " "
                + vm.getInt(derived, offsets.get("count")) + " " + vm.getShort(derived, offsets.get("small")));

        Object[] graph = {derived, new int[100], new Base()};
        long total = instrumentation.getObjectSize(graph);
        for (Object part : graph) total += instrumentation.getObjectSize(part);
        System.out.println("graph " + (GraphLayout.parseInstance((Object) graph).totalSize() == total));
    }
}
