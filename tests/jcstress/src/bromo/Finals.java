package bromo;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Final fields of objects that are published by a race (JLS 17.5). An outcome that is not listed is forbidden. */
public class Finals {
    /** The fields are seen as the constructor left them. */
    @JCStressTest
    @State
    @Outcome(id = {"-1", "10"}, expect = ACCEPTABLE)
    public static class Fields {
        record Four(int a, long b, short c, byte d) {}

        int one = 1;
        Four four;

        @Actor public void first() { four = new Four(one, one + 1, (short) (one + 2), (byte) (one + 3)); }
        @Actor public void second(I_Result r) { Four seen = four; r.r1 = seen == null ? -1 : (int) (seen.a + seen.b + seen.c + seen.d); }
    }

    /** So is what they lead to. */
    @JCStressTest
    @State
    @Outcome(id = {"-1", "7"}, expect = ACCEPTABLE)
    public static class Reachable {
        static class Box {
            final int[] numbers = new int[20];

            Box(int last) { numbers[19] = last; }
        }

        int seven = 7;
        Box box;

        @Actor public void first() { box = new Box(seven); }
        @Actor public void second(I_Result r) { Box seen = box; r.r1 = seen == null ? -1 : seen.numbers[19]; }
    }

    /** An array has its class, its length and its zeroes. */
    @JCStressTest
    @State
    @Outcome(id = {"-1", "9"}, expect = ACCEPTABLE)
    public static class Headers {
        int nine = 9;
        Object array;

        @Actor public void first() { array = new long[nine]; }
        @Actor public void second(I_Result r) { r.r1 = array instanceof long[] seen ? seen.length + (int) seen[8] : -1; }
    }
}
