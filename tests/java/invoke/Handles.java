// Direct method handles of every kind, combinators, call sites and hidden classes.
import static java.lang.invoke.MethodHandles.*;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.*;
import java.util.List;

public class Handles {
    static long counter;
    double field = 1.5;

    static class Sub extends Handles { @Override String name() { return "sub"; } }
    static class Lazy { static { System.out.println("initialised"); } static int one() { return 1; } }

    String name() { return "base"; }
    private String secret() { return "secret"; }
    static double mix(int i, long j, float f, double d, String s) { return i + j + f + d + s.length(); }
    static int divide(int a, int b) { return a / b; }
    static boolean positive(int a) { return a > 0; }

    public static void main(String[] args) throws Throwable {
        Lookup lookup = lookup();
        Class<?> self = Handles.class;
        MethodType string = methodType(String.class);
        Handles sub = (Handles) lookup.findConstructor(Sub.class, methodType(void.class)).invoke();
        System.out.println((String) lookup.findVirtual(self, "name", string).invokeExact(sub));
        System.out.println(lookup.findSpecial(self, "name", string, self).invoke(sub) + " " + lookup.findVirtual(self, "secret", string).invoke(sub));
        System.out.println(lookup.findVirtual(List.class, "size", methodType(int.class)).invoke(List.of(1, 2)));
        lookup.findStaticSetter(self, "counter", long.class).invoke(7);
        lookup.findSetter(self, "field", double.class).invoke(sub, 2.5f);
        System.out.println(lookup.findStaticGetter(self, "counter", long.class).invoke() + " " + lookup.findGetter(self, "field", double.class).invoke(sub));
        MethodHandle lazy = lookup.findStatic(Lazy.class, "one", methodType(int.class));
        System.out.println("found " + lookup.revealDirect(lazy));
        System.out.println(lazy.invoke());

        MethodHandle mix = lookup.unreflect(self.getDeclaredMethod("mix", int.class, long.class, float.class, double.class, String.class));
        double sum = 0;
        // Enough calls for the library to give the handle a lambda form of its own.
        for (int i = 0; i < 300; i++) sum += (double) mix.invokeExact(i, 1L << 33, 0.5f, 0.25, "abc");
        System.out.println(sum + " " + mix.invokeWithArguments(1, 2, 3, 4, "") + " " + insertArguments(mix, 1, 5L, 6f).invoke(1, 2, "x"));

        MethodHandle divide = lookup.findStatic(self, "divide", methodType(int.class, int.class, int.class));
        MethodHandle fallback = dropArguments(constant(int.class, -1), 0, ArithmeticException.class);
        System.out.println(catchException(divide, ArithmeticException.class, fallback).invoke(1, 0));
        MethodHandle guarded = guardWithTest(lookup.findStatic(self, "positive", methodType(boolean.class, int.class)), divide, permuteArguments(divide, divide.type(), 1, 0));
        System.out.println(guarded.invoke(8, 2) + " " + guarded.invoke(-2, 8) + " " + divide.asSpreader(int[].class, 2).invoke(new int[] {9, 3}));
        System.out.println(lookup.findStatic(java.util.Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "b", 'c'));

        MutableCallSite site = new MutableCallSite(constant(String.class, "before"));
        MethodHandle invoker = site.dynamicInvoker();
        System.out.println((String) invoker.invokeExact());
        site.setTarget(constant(String.class, "after"));
        System.out.println((String) invoker.invokeExact());

        Lookup hidden = lookup.defineHiddenClass(self.getResourceAsStream("Handles$Lazy.class").readAllBytes(), true, Lookup.ClassOption.NESTMATE);
        System.out.println(hidden.lookupClass().getNestHost() + " " + hidden.findStatic(hidden.lookupClass(), "one", methodType(int.class)).invoke());

        for (int kind = 0; kind < 5; kind++) {
            try {
                switch (kind) {
                    case 0 -> divide.invokeExact(1, 2);
                    case 1 -> lookup.findVirtual(self, "absent", string);
                    case 2 -> lookup.findGetter(self, "absent", int.class);
                    case 3 -> lookup.findGetter(String.class, "hash", int.class);
                    default -> lookup.findVirtual(self, "name", string).invoke((Handles) null);
                }
            } catch (Exception e) {
                System.out.println(e.getClass());
            }
        }
    }
}
