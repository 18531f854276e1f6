// release: 21
// flags: --add-exports java.base/jdk.internal.vm=ALL-UNNAMED -esa
// javac-flags: --add-exports java.base/jdk.internal.vm=ALL-UNNAMED
// The library's own continuations: nested, pinned, ended by an exception, and outliving their code's last call.
import java.lang.ref.WeakReference;
import java.util.*;
import jdk.internal.vm.*;

public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");

    static void tryToPause() {
        try {
            Continuation.yield(OUTER);
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
    }

    static class Initialised { static { tryToPause(); } }

    public static void main(String[] args) {
        List<String> log = new ArrayList<>();
        Continuation outer = new Continuation(OUTER, () -> {
            Continuation inner = new Continuation(INNER, () -> {
                for (int i = 0; i < 2; i++) {
                    log.add("inner " + i);
                    Continuation.yield(i == 0 ? OUTER : INNER);
                }
            });
            for (; !inner.isDone(); log.add("outer")) inner.run();
            synchronized (log) { tryToPause(); }
            Continuation.pin();
            tryToPause();
            Continuation.unpin();
            new Initialised();
            throw new ArithmeticException("the end");
        });
        try {
            for (; ; log.add("main")) outer.run();
        } catch (ArithmeticException e) {
            System.out.println(log + " " + e.getMessage() + " " + outer.isDone());
        }

        Continuation nest = new Continuation(OUTER, () -> new Continuation(INNER, Continuations::tryToPause).run());
        nest.run();
        System.out.println(Arrays.stream(nest.getStackTrace()).map(StackTraceElement::getMethodName).filter(name -> !name.startsWith("lambda")).toList());

        List<WeakReference<Object>> held = new ArrayList<>();
        Continuation holder = new Continuation(OUTER, () -> {
            Object only = new Object();
            held.add(new WeakReference<>(only));
            Continuation.yield(OUTER);
            System.out.println(held.get(0).get() == only);
            Continuation.yield(OUTER);
            java.lang.ref.Reference.reachabilityFence(only);
        });
        holder.run();
        System.gc();
        System.out.println(Arrays.stream(holder.getStackTrace()).map(StackTraceElement::getMethodName).toList());
        holder.run();
        holder = null;
        System.gc();
        System.out.println(held.get(0).get());
    }
}
