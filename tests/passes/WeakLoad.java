import java.lang.ref.WeakReference;

// A poll may clear a referent, so its load stays in the loop.
class WeakLoad {
    static int subject(WeakReference<Object> reference, Object wanted, int count) {
        int found = 0;
        for (int i = 0; i != count; i++) if (reference.get() == wanted) found++;
        return found;
    }

    public static void main(String[] args) {
        WeakReference<Object> reference = new WeakReference<>(args);
        for (int i = 0; i < 1000; i++) subject(reference, args, 5);
    }
}

/* after LoopPredication
b0:
  v0 = Param 32
  v1 = Param 24
  v2 = Param 16
  LoopEntry
  Guard Hoisted(Certain) not Equal(v0, null)
  Goto b1
b1:
  v3 = Phi 0, v6
  v4 = Phi 0, v7
  Poll
  If Equal(v2, v4) b2 b3
b2:
  Return v3
b3:
  v5 = Load java.lang.ref.Reference+8 v0
  Guard Unreached Equal(v1, v5)
  v6 = Add v3, 1
  v7 = Add v4, 1
  Goto b1
*/
