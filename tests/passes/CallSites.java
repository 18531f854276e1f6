// A call site's target is a constant behind a test, even though another site has changed. Fields are read once.
import java.lang.invoke.*;

class CallSites {
    static final MutableCallSite RESTLESS = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MutableCallSite SETTLED = new MutableCallSite(MethodHandles.constant(int.class, 7));
    static final MethodHandle CHANGING = RESTLESS.dynamicInvoker(), STAYING = SETTLED.dynamicInvoker();
    int value;

    static int other() throws Throwable { return (int) CHANGING.invokeExact(); }

    int subject() throws Throwable { return value * (int) STAYING.invokeExact() + value; }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 6000; i++) {
            if (i % 1000 == 999) RESTLESS.setTarget(MethodHandles.constant(int.class, i));
            other();
        }
        for (int i = 0; i < 1000; i++) new CallSites().subject();
    }
}
/* after Simplify
b0:
  v0 = Param 16
  v1 = Load CallSites+8 v0
  v2 = Load java.lang.invoke.CallSite+8 <java.lang.invoke.MutableCallSite>
  Guard Retargeted Equal(v2, <java.lang.invoke.BoundMethodHandle$Species_I>)
  v3 = Mul v1, 7
  v4 = Add v1, v3
  Return v4
*/
