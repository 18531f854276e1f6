// StackWalker: batches, hidden and reflection frames, nested walks, and the caller's class.
import static java.lang.StackWalker.Option.*;

import java.lang.invoke.*;
import java.util.*;
import java.util.function.Supplier;
import java.util.stream.Stream;

public class StackWalking {
    static final StackWalker CLASSES = StackWalker.getInstance(RETAIN_CLASS_REFERENCE);

    static class Callee {
        static Class<?> caller() { return CLASSES.getCallerClass(); }
    }

    static <T> T descend(int depth, Supplier<T> bottom) { return depth == 0 ? bottom.get() : descend(depth - 1, bottom); }

    static String show(StackWalker walker) {
        return walker.walk(frames -> frames.map(f -> f.getMethodName() + (f.isNativeMethod() ? " (native)" : "")).toList()).toString();
    }

    public static void main(String[] args) throws Throwable {
        for (int depth : new int[] {0, 3, 4, 5, 40, 2000}) System.out.println("" + descend(depth, () -> CLASSES.walk(Stream::count)));
        descend(1, () -> {
            CLASSES.forEach(f -> System.out.println(f + " " + f.getDeclaringClass() + " " + f.getMethodType() + " " + f.getDescriptor() + " " + f.getByteCodeIndex()));
            return null;
        });
        var show = StackWalking.class.getDeclaredMethod("show", StackWalker.class);
        System.out.println(show.invoke(null, CLASSES));
        System.out.println(show.invoke(null, StackWalker.getInstance(SHOW_REFLECT_FRAMES)));
        System.out.println(descend(0, () -> show(StackWalker.getInstance(SHOW_HIDDEN_FRAMES))));

        // A walk goes on after a collection, and after another walk.
        System.out.println("" + descend(30, () -> CLASSES.walk(frames -> frames.filter(f -> {
            if (f.getMethodName().startsWith("lambda")) System.gc();
            return CLASSES.walk(Stream::count) > 30;
        }).count())));
        try {
            CLASSES.walk(frames -> frames).count();
        } catch (IllegalStateException e) {
            System.out.println(e);
        }

        Supplier<Class<?>> reference = Callee::caller;
        MethodHandle handle = MethodHandles.lookup().findStatic(Callee.class, "caller", MethodType.methodType(Class.class));
        System.out.println(List.of(Callee.caller(), reference.get(), handle.invoke(), Callee.class.getDeclaredMethod("caller").invoke(null)));
        try {
            CLASSES.getCallerClass();
        } catch (IllegalCallerException e) {
            System.out.println(e);
        }
    }
}
