// A constant method handle, a VarHandle and a lambda come down to their work.
class Handles {
    static final java.util.function.IntUnaryOperator TWICE = x -> 2 * x;
    static final java.lang.invoke.MethodHandle SUM;
    static final java.lang.invoke.VarHandle VALUE;
    int value;

    static {
        try {
            var lookup = java.lang.invoke.MethodHandles.lookup();
            var type = java.lang.invoke.MethodType.methodType(int.class, int.class, int.class);
            SUM = java.lang.invoke.MethodHandles.insertArguments(lookup.findStatic(Integer.class, "sum", type), 1, 7);
            VALUE = lookup.findVarHandle(Handles.class, "value", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    int subject() throws Throwable { return TWICE.applyAsInt((int) SUM.invokeExact((int) VALUE.get(this))); }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 1000; i++) new Handles().subject();
    }
}
/* after Simplify
b0:
  v0 = Param 16
  v1 = Load Handles+8 v0
  v2 = Add v1, 7
  v3 = Shl v2, 1
  Return v3
*/
