package bromo;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.function.IntSupplier;
import org.openjdk.jcstress.annotations.*;
import org.openjdk.jcstress.infra.results.*;

/** Class initialisation (JVMS 5.5), with a new class for each trial. An outcome that is not listed is forbidden. */
public class Initialisation {
    public static class Fresh implements IntSupplier {
        static int runs;
        static int[] published;

        static {
            runs++;
            published = new int[] {runs};
        }

        public int getAsInt() { return published[0] * runs; }
    }

    static final byte[] BYTES;

    static {
        try (InputStream in = Initialisation.class.getResourceAsStream("Initialisation$Fresh.class")) {
            BYTES = in.readAllBytes();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static Class<?> define() {
        try {
            return MethodHandles.lookup().defineHiddenClass(BYTES, false).lookupClass();
        } catch (IllegalAccessException e) {
            throw new AssertionError(e);
        }
    }

    static int read(Class<?> fresh) {
        try {
            return ((IntSupplier) fresh.getConstructor().newInstance()).getAsInt();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** The initialiser runs once, and both threads see all that it did. */
    @JCStressTest
    @State
    @Outcome(id = "1, 1", expect = ACCEPTABLE)
    public static class Once {
        final Class<?> fresh = define();

        @Actor public void first(II_Result r) { r.r1 = read(fresh); }
        @Actor public void second(II_Result r) { r.r2 = read(fresh); }
    }
}
