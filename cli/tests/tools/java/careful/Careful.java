package careful;

import java.lang.invoke.MethodHandles;
import lib.Lib;
import opt.Extra;

/** Programs that run with the new library and without `opt`. Those named `Fine` work, and the others fail. */
public class Careful {
    static class FineProbe {
        public static void main(String[] args) {
            try { Extra.use(); } catch (NoClassDefFoundError absent) {}
            try { Lib.Bridge.always(); } catch (LinkageError absent) {}
            try { new Extra(); } catch (Throwable absent) {}
        }
    }
    static class FineUnreached {
        public static void main(String[] args) {}
        static void never() { Extra.use(); }
    }
    static class FineFlag {
        public static void main(String[] args) {
            if (FineFlag.class.getResource("opt.Extra") != null) Extra.use();
            Lib.Bridge.sometimes();
        }
    }
    static class FinePolymorphic {
        public static void main(String[] args) throws Throwable {
            int one = (int) MethodHandles.identity(int.class).invokeExact(1);
            MethodHandles.arrayElementVarHandle(int[].class).set(new int[] {one}.clone(), 0, 2);
        }
    }

    static class Beside {
        public static void main(String[] args) {
            try { Extra.use(); } catch (NoClassDefFoundError absent) {}
            Extra.use();
        }
    }
    static class Resources {
        public static void main(String[] args) {
            try (var reader = new java.io.StringReader("")) { Extra.use(); } catch (RuntimeException other) {}
        }
    }
    static class Library { public static void main(String[] args) { Lib.Bridge.always(); } }
    static class Callback {
        public static void main(String[] args) { String.valueOf(new Callback()); }
        @Override public String toString() { Extra.use(); return ""; }
    }
    static class Internal { public static void main(String[] args) { new sun.security.util.DerOutputStream(); } }
}
