package foreign;

import java.lang.invoke.*;

/** Has a method that classes of the programs' package cannot override, except through {@link Opened}. */
public class Base {
    int hidden(int x) { return x + 100; }

    public final int callHidden(int x) { return hidden(x); }

    public static MethodHandle hiddenHandle() {
        try {
            return MethodHandles.lookup().findVirtual(Base.class, "hidden", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
