package bromo;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Monitors (JLS 17.1). An outcome that is not listed is forbidden. */
public class Monitors {
    /** No increment is lost, between a block and a method. */
    @JCStressTest
    @State
    @Outcome(id = "2", expect = ACCEPTABLE)
    public static class Exclusion {
        int count;

        synchronized void add() { count++; }

        @Actor public void first() { synchronized (this) { count++; } }
        @Actor public void second() { add(); }
        @Arbiter public void last(I_Result r) { r.r1 = count; }
    }

    /** A block is seen whole or not at all. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class Together {
        int x, y;

        @Actor public void first() { synchronized (this) { x = 1; y = 1; } }
        @Actor public void second(II_Result r) { synchronized (this) { r.r1 = x; r.r2 = y; } }
    }

    /** Locking does not lose a hash that is made at the same time. */
    @JCStressTest
    @State
    @Outcome(id = "true", expect = ACCEPTABLE)
    public static class HashWhileLocked {
        final Object lock = new Object();
        int one, other;

        @Actor public void first() { synchronized (lock) { one = lock.hashCode(); } }
        @Actor public void second() { other = lock.hashCode(); synchronized (lock) {} }
        @Arbiter public void last(Z_Result r) { r.r1 = one == other && one == lock.hashCode(); }
    }

    /** A notification is not lost. */
    @JCStressTest(Mode.Termination)
    @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class Notification {
        boolean done;

        synchronized void await() throws InterruptedException { while (!done) wait(); }

        @Actor public void spin() throws InterruptedException { await(); }
        @Signal public void stop() { synchronized (this) { done = true; notify(); } }
    }
}
