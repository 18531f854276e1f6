package bromo;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** The access modes of VarHandle. An outcome that is not listed is forbidden. */
public class Handles {
    static final VarHandle X = field("x"), Y = field("y"), BYTES = MethodHandles.arrayElementVarHandle(byte[].class);

    public static class Pair {
        int x, y, earlier;
        final byte[] bytes = new byte[4];
    }

    static VarHandle field(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(Pair.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** As volatile fields. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class VolatileMode extends Pair {
        @Actor public void first(II_Result r) { X.setVolatile(this, 1); r.r1 = (int) Y.getVolatile(this); }
        @Actor public void second(II_Result r) { Y.setVolatile(this, 1); r.r2 = (int) X.getVolatile(this); }
    }

    /** A full fence orders a store before a load. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class FullFence extends Pair {
        @Actor public void first(II_Result r) { x = 1; VarHandle.fullFence(); r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; VarHandle.fullFence(); r.r2 = x; }
    }

    /** Release and acquire publish data. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE)
    public static class ReleaseAcquire extends Pair {
        @Actor public void first() { x = 1; Y.setRelease(this, 1); }
        @Actor public void second(II_Result r) { earlier = x; r.r1 = (int) Y.getAcquire(this); r.r2 = x; }
    }

    /** So do their fences. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE)
    public static class Fences extends Pair {
        @Actor public void first() { x = 1; VarHandle.releaseFence(); y = 1; }
        @Actor public void second(II_Result r) { earlier = x; r.r1 = y; VarHandle.acquireFence(); r.r2 = x; }
    }

    /** Opaque reads are coherent. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE)
    public static class Opaque extends Pair {
        @Actor public void first() { X.setOpaque(this, 1); }
        @Actor public void second(II_Result r) { r.r1 = (int) X.getOpaque(this); r.r2 = (int) X.getOpaque(this); }
    }

    /** One of two compare-and-sets wins. */
    @JCStressTest
    @State
    @Outcome(id = {"true, false", "false, true"}, expect = ACCEPTABLE)
    public static class OneWinner extends Pair {
        @Actor public void first(ZZ_Result r) { r.r1 = X.compareAndSet(this, 0, 1); }
        @Actor public void second(ZZ_Result r) { r.r2 = X.compareAndSet(this, 0, 2); }
    }

    /** No addition is lost. */
    @JCStressTest
    @State
    @Outcome(id = "3", expect = ACCEPTABLE)
    public static class Adding extends Pair {
        @Actor public void first() { X.getAndAdd(this, 1); }
        @Actor public void second() { X.getAndBitwiseOr(this, 2); }
        @Arbiter public void last(I_Result r) { r.r1 = x; }
    }

    /** Changing a byte leaves the next alone. */
    @JCStressTest
    @State
    @Outcome(id = "1, 1", expect = ACCEPTABLE)
    public static class Neighbours extends Pair {
        @Actor public void first() { BYTES.compareAndSet(bytes, 0, (byte) 0, (byte) 1); }
        @Actor public void second() { bytes[1] = 1; }
        @Arbiter public void last(II_Result r) { r.r1 = bytes[0]; r.r2 = bytes[1]; }
    }

    /** An opaque read stays in its loop. */
    @JCStressTest(Mode.Termination)
    @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class OpaqueProgress extends Pair {
        @Actor public void spin() { while ((int) X.getOpaque(this) == 0) {} }
        @Signal public void stop() { X.setOpaque(this, 1); }
    }
}
