package bromo;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Volatile fields (JLS 17.4). An outcome that is not listed is forbidden. */
public class Volatiles {
    /** One of two threads sees the other's store. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class StoreThenLoad {
        volatile int x, y;

        @Actor public void first(II_Result r) { x = 1; r.r1 = y; }
        @Actor public void second(II_Result r) { y = 1; r.r2 = x; }
    }

    /** The same for references, whose stores also mark cards. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 1", "1, 0", "1, 1"}, expect = ACCEPTABLE)
    public static class References {
        volatile Object x, y;

        @Actor public void first(II_Result r) { x = this; r.r1 = y == null ? 0 : 1; }
        @Actor public void second(II_Result r) { y = this; r.r2 = x == null ? 0 : 1; }
    }

    /** A flag publishes data, even to a reader that has read the data before. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE)
    public static class Message {
        int data, earlier;
        volatile int flag;

        @Actor public void first() { data = 1; flag = 1; }
        @Actor public void second(II_Result r) { earlier = data; r.r1 = flag; r.r2 = data; }
    }

    /** A later read never sees an earlier value. */
    @JCStressTest
    @State
    @Outcome(id = {"0, 0", "0, 1", "1, 1"}, expect = ACCEPTABLE)
    public static class Coherence {
        volatile int x;

        @Actor public void first() { x = 1; }
        @Actor public void second(II_Result r) { r.r1 = x; r.r2 = x; }
    }

    /** A long is not torn. */
    @JCStressTest
    @State
    @Outcome(id = {"0", "-1"}, expect = ACCEPTABLE)
    public static class Whole {
        volatile long x;

        @Actor public void first() { x = -1; }
        @Actor public void second(J_Result r) { r.r1 = x; }
    }

    /** The read stays in its loop. */
    @JCStressTest(Mode.Termination)
    @State
    @Outcome(id = "TERMINATED", expect = ACCEPTABLE)
    public static class Progress {
        volatile boolean done;

        @Actor public void spin() { while (!done) {} }
        @Signal public void stop() { done = true; }
    }
}
