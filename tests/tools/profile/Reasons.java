import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.function.IntConsumer;

/**
 * Provokes each thing that the profiler can say of a method. A line `// NAME: TEXT` is what it must say of that method,
 * and `// NAME: no TEXT` what it must not. The profile is one of allocation, so that the samples do not depend on time.
 *
 * <p>No method named `case*` is inlined. The classes `Made*` are generated, in the folder that is the argument.
 */
@SuppressWarnings({"removal", "deprecation"})
public class Reasons {
    static final int CALLS = 24_000, LATE = CALLS / 4;
    public static Object sink;
    public static int number;
    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void use() {
        sink = new byte[400];
    }

    interface Shape { void area(); }
    static class Circle implements Shape { public void area() { use(); } }
    static class Square implements Shape { public void area() { use(); } }
    static class Oval implements Shape { public void area() { use(); } }
    static class Star implements Shape { public void area() { use(); } }
    static class Kite implements Shape { public void area() { use(); } }
    static class Ring implements Shape { public void area() { use(); } }
    static class Arc implements Shape { public void area() { use(); } }
    static class Dot implements Shape { public void area() { use(); } }
    static Shape[] shapes =
        {new Circle(), new Square(), new Oval(), new Star(), new Kite(), new Ring(), new Arc(), new Dot()};

    // Reasons.caseDirect: calls Reasons.use: direct; inlined
    // Reasons.caseDirect: no deoptimised
    // Reasons.caseDirect: no not optimised
    static void caseDirect(int i) { use(); }

    // Reasons.caseOneClass: calls Reasons$Shape.area: receivers Reasons$Circle: direct behind a check of the class, which deoptimises for any other; inlined
    static void caseOneClass(int i) { shapes[0].area(); }

    // Reasons.caseTwoClasses: receivers Reasons$Square, Reasons$Circle: Reasons$Square.area: direct after a test of the class; inlined
    // Reasons.caseTwoClasses: Reasons$Circle.area: direct behind a check
    static void caseTwoClasses(int i) { shapes[i % 4 == 0 ? 0 : 1].area(); }

    // Reasons.caseManyClasses: other classes: through the itable; not inlined: its receivers have too many classes
    static void caseManyClasses(int i) { shapes[i % 8].area(); }

    // Reasons.caseExactClass: direct, as the receiver's class is known; inlined
    static void caseExactClass(int i) { Shape shape = new Star(); shape.area(); }

    // Reasons.caseNewReceiver: deoptimised: once in Reasons.caseNewReceiver (Reasons.java:
    // Reasons.caseNewReceiver: as a call met a receiver of a class that it had not seen before
    // Reasons.caseNewReceiver: any other: through the itable; not inlined: no such receiver had been seen
    static void caseNewReceiver(int i) { shapes[i / LATE & i & 1].area(); }

    static void bell() { use(); }
    static void horn() { use(); }
    static Runnable[] lambdas = {Reasons::bell, Reasons::horn};

    // Reasons.caseLambdas: receivers lambda Reasons::horn, lambda Reasons::bell: Reasons$$Lambda(horn).run: direct
    static void caseLambdas(int i) { lambdas[i % 4 == 0 ? 0 : 1].run(); }

    static class Animal { void speak() { use(); } }
    static class Dog extends Animal { void speak() { use(); } }
    static class Plant { void grow() { use(); } }
    static Animal animal = new Animal();
    // Loading a class takes nothing from compiled code.
    static Class<?> loadedEarly = Dog.class;
    static Plant plant = new Plant();

    // Reasons.caseSoleTarget: direct, as the classes in use have only one implementation; inlined
    static void caseSoleTarget(int i) { plant.grow(); }

    // Reasons.caseClassLoaded: deoptimised: once, as Reasons$Dog was initialised, with a second implementation
    static void caseClassLoaded(int i) { animal.speak(); }

    abstract static class Job { abstract void work(); }
    static class Wash extends Job { void work() { use(); } }
    static class Cook extends Job { void work() { use(); } }
    static class Mend extends Job { void work() { use(); } }
    static Job[] jobs = {new Wash(), new Cook(), new Mend()};

    // Reasons.caseNoTests: through the vtable; not inlined: not even the most frequent of these targets could be, as -XX:CompileCommand forbids it
    static void caseNoTests(int i) { jobs[i % 3].work(); }

    // Reasons.caseForbidden: calls Reasons.caseCallee: direct; not inlined: -XX:CompileCommand forbids it
    static void caseForbidden(int i) { caseCallee(); }
    static void caseCallee() { use(); }

    // Array.newInstance: not inlined: it is a native method
    // Reasons.caseNative: calls Arrays.copyOf: direct; not inlined: the VM has a native routine
    // Arrays.copyOf: intrinsic: the VM has a native routine
    static void caseNative(int i) { sink = Array.newInstance(int.class, 2, 50); sink = java.util.Arrays.copyOf(BYTES, 400); }
    static final byte[] BYTES = new byte[400];

    // Reasons.down: not inlined: it is recursive
    static void caseRecursive(int i) { down(9); }
    static void down(int depth) { if (depth == 0) use(); else down(depth - 1); }

    // Reasons.caseSeldom: calls Reasons.seldom: direct; not inlined: the call had run too seldom
    static void caseSeldom(int i) { if (i % 50 == 0) seldom(i); }
    static void seldom(int i) {
        for (int k = 0; k < 3; k++) i = (i * 31 + k) * (i - k) ^ (i + 7) * (i >> 2) ^ (i << 3) - (i >>> 5) + i / 3;
        for (int k = 0; k < 3; k++) i = (i * 31 + k) * (i - k) ^ (i + 7) * (i >> 2) ^ (i << 3) - (i >>> 5) + i / 3;
        number = i;
        sink = new byte[20_000];
    }

    static final MethodHandle CONSTANT = handle("bell");
    static MethodHandle variable = handle("horn");
    static final MutableCallSite SITE = new MutableCallSite(handle("bell"));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static MethodHandle handle(String name) {
        try {
            return MethodHandles.lookup().findStatic(Reasons.class, name, MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    // Reasons.caseConstantHandle: calls a method handle: direct, as the method handle is a constant; inlined
    static void caseConstantHandle(int i) throws Throwable { CONSTANT.invokeExact(); }

    // Reasons.caseVariableHandle: calls a method handle: through a method handle; not inlined: the method handle is not a constant
    static void caseVariableHandle(int i) throws Throwable { variable.invokeExact(); }

    // Reasons.caseRetargeted: as a CallSite got a new target
    static void caseRetargeted(int i) throws Throwable { INVOKER.invokeExact(); }

    // Reasons.caseUnreached: deoptimised: once in Reasons.caseUnreached (Reasons.java:LINE), as code was reached that had never run
    static void caseUnreached(int i) { if (i > LATE) number++; use(); }

    // Reasons.caseTestedClass: as a cast or an instanceof met a class that it had not seen before
    static void caseTestedClass(int i) { number += ((Shape) things[i / LATE & 1]).hashCode(); use(); }
    static Object[] things = {new Circle(), new Square()};

    // Reasons.caseArrayClass: as a reference was stored in an array of another class
    static void caseArrayClass(Object[] array) { array[0] = "text"; use(); }

    // Reasons.caseNull: as a null was used
    static void caseNull(int[] array) { use(); number = array.length; }

    // Reasons.caseThrows: falls back to the interpreter: 240 times in Reasons.caseThrows (Reasons.java:LINE), as a check failed and threw
    static void caseThrows(int divisor) { use(); number = 7 / divisor; }

    // Reasons.caseNullReceiver: as a call threw for a null receiver
    static void caseNullReceiver(Plant given) { use(); given.grow(); }

    // Reasons.caseCaught: as an exception from a callee was caught
    static void caseCaught(int i) { try { caseThrower(); } catch (IllegalStateException e) { use(); } }
    static final IllegalStateException FAILURE = new IllegalStateException();
    static void caseThrower() { throw FAILURE; }

    // Reasons.caseFinalizer: as an object with a finalize method was made
    static void caseFinalizer(int i) { sink = new Mortal(); use(); }
    static class Mortal { protected void finalize() { number++; } }

    // Reasons.caseHoisted: as a check of null, an index or a class failed that had been moved before this loop
    static void caseHoisted(int[] array, int limit) {
        for (int k = 0; k < limit; k++) if (array[k] != 0) break;
        use();
    }

    // Reasons.caseRedefined: deoptimised: once, as a class that the code was made from was redefined
    static void caseRedefined(int i) { Patient.run(); }
    static class Patient { static void run() { use(); } }

    // Reasons.caseRare: not optimised yet: it has not run often enough
    static void caseRare() { sink = new byte[100_000]; }

    // Reasons.caseWarmUp: warm-up: it is optimised by now
    static void caseWarmUp(int i) { sink = new byte[4000]; }

    // Reasons.caseExcluded: not optimised: -XX:CompileCommand=exclude names it
    // Reasons.caseExcluded: through an inline cache of two classes, and then the itable; not inlined: the caller is not running optimised code
    static void caseExcluded(int i) { shapes[i % 2].area(); }

    // Reasons.caseInitializing: not optimised: it got hot while the static initialiser of a class that it uses was running
    static void caseInitializing(int i) { Slow.count++; use(); }

    // Reasons.caseCallsInitializing: not inlined: it uses a class whose static initialiser was still running
    static void caseCallsInitializing(int i) { count(); }
    static void count() { Slow.count++; use(); }

    static class Slow {
        static int count;
        static { for (int i = 0; i < CALLS; i++) { caseInitializing(i); caseCallsInitializing(i); } }
    }

    static final PrivilegedAction<Object> ACTION = () -> { use(); return null; };
    static void casePrivileged(int i) { AccessController.doPrivileged(ACTION); }

    // MadeLarge.accept: not optimised: it is too large for the optimiser
    // MadeWide.accept: not optimised: it has too many local variables
    // MadeTangled.accept: not optimised: its loops
    // MadeLocking.accept: not optimised: its bytecode does not enter and leave monitors in pairs
    // MadeCaller.accept: calls MadeCaller.large: direct; not inlined: it is too large
    // MadeCaller.accept: calls MadeCaller.bulky: direct; not inlined: it is already optimised by itself
    // MadeCaller.accept: calls MadeCaller.wide: direct; not inlined: it and its callers have too many local variables
    // MadeCaller.accept: calls MadeCaller.tangled: direct; not inlined: its loops have too many entries
    // MadeDeep.link20: not inlined: the chain of inlined calls is too deep
    // MadeFull.accept: calls MadeFull.last: direct; not inlined: the caller, with what it has inlined, is too large already
    static WeakReference<Object> runGenerated(String folder) throws Throwable {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {Path.of(folder).toUri().toURL()})) {
            for (String name : new String[] {"Large", "Wide", "Tangled", "Locking", "Caller", "Deep", "Full"}) {
                IntConsumer made = (IntConsumer) loader.loadClass("Made" + name).getConstructor().newInstance();
                repeat(i -> caseGuest(made, i));
            }
            return new WeakReference<>(loader);
        }
    }

    // Reasons.caseGuest: code freed: once, as a class or an object that the code named was collected
    static void caseGuest(IntConsumer guest, int i) { guest.accept(i); }

    interface Step { void run(int i) throws Throwable; }

    static void repeat(Step step) throws Throwable {
        for (int i = 0; i < CALLS; i++) step.run(i);
    }

    static void bearing(Step step) throws Throwable {
        repeat(i -> { try { step.run(i); } catch (NullPointerException | ArithmeticException expected) {} });
    }

    public static void main(String[] arguments) throws Throwable {
        Step[] steps = {
            Reasons::caseDirect, Reasons::caseOneClass, Reasons::caseTwoClasses, Reasons::caseManyClasses,
            Reasons::caseExactClass, Reasons::caseNewReceiver, Reasons::caseLambdas, Reasons::caseSoleTarget,
            Reasons::caseNoTests, Reasons::caseForbidden, Reasons::caseNative, Reasons::caseRecursive, Reasons::caseSeldom,
            Reasons::caseConstantHandle, Reasons::caseVariableHandle, Reasons::caseUnreached, Reasons::caseTestedClass,
            Reasons::caseCaught, Reasons::caseFinalizer, Reasons::caseExcluded, Reasons::casePrivileged,
        };
        for (Step step : steps) repeat(step);
        repeat(i -> { if (i == LATE) animal = (Animal) Class.forName("Reasons$Dog").newInstance(); caseClassLoaded(i); });
        repeat(i -> { if (i == LATE) SITE.setTarget(handle("horn")); caseRetargeted(i); });
        repeat(i -> { if (i == LATE) instrumentation.retransformClasses(Patient.class); caseRedefined(i); });
        repeat(i -> caseArrayClass(i < LATE ? new Object[1] : new String[1]));
        int[] numbers = new int[40], one = {1};
        numbers[30] = 1;
        repeat(i -> caseHoisted(numbers, i < LATE ? 20 + i % 20 : 50));
        bearing(i -> caseNull(i > LATE && i % 100 == 0 ? null : one));
        bearing(i -> caseThrows(i > LATE && i <= LATE + 240 ? 0 : 1));
        bearing(i -> caseNullReceiver(i > LATE && i % 10 == 0 ? null : plant));
        for (int i = 0; i < 80; i++) caseRare();
        for (int i = 0; i < 3000; i++) caseWarmUp(i);
        number += Slow.count;

        WeakReference<Object> loader = runGenerated(arguments[0]);
        for (int i = 0; i < 5 && loader.get() != null; i++) System.gc();
        System.out.println(loader.get() == null ? "unloaded" : "kept");
        IntConsumer own = i -> use();
        for (int i = 0; i < 3 * CALLS; i++) caseGuest(own, i);
    }
}
