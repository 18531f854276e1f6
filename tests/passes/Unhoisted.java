// A call may mount another virtual thread, and any thread may give a call site a new target.
import java.lang.invoke.*;

class Unhoisted {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static Object seen;

    static void subject(int turns) {
        for (int i = 0; i < turns; i++) {
            seen = Thread.currentThread();
            Thread.yield();
        }
        for (int i = 0; i < turns; i++) seen = SITE.getTarget();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(3);
    }
}
/* after LoopPredication
b0:
  v0 = Param 16
  LoopEntry
  Goto b1
b1:
  v1 = Phi 0, v3
  Poll
  If Less(v1, v0) b2 b3
b2:
  v2 = CurrentThread
  Store Unhoisted+92 Unhoisted.class, v2
  Call java.lang.Thread::yield
  v3 = Add v1, 1
  Goto b1
b3:
  LoopEntry
  Goto b4
b4:
  v4 = Phi 0, v6
  Poll
  If Less(v4, v0) b5 b6
b5:
  v5 = Load java.lang.invoke.CallSite+8 <java.lang.invoke.MutableCallSite>
  Guard Retargeted Equal(v5, <java.lang.invoke.BoundMethodHandle$Species_I>)
  Store Unhoisted+92 Unhoisted.class, <java.lang.invoke.BoundMethodHandle$Species_I>
  v6 = Add v4, 1
  Goto b4
b6:
  Return
*/
