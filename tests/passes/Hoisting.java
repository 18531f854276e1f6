// Loads, arithmetic, null checks and range checks move out of a loop.
class Hoisting {
    int[] values = new int[20];
    int factor = 3;

    int subject(int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) hash = hash * (factor + 1) + values[i];
        return hash;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) new Hoisting().subject(1, 5);
    }
}
/* after LoopPredication
b0:
  v0 = Param 32
  v1 = Param 24
  v2 = Param 16
  LoopEntry
  v3 = Load Hoisting+12 v0
  v4 = Add v3, 1
  v5 = Load Hoisting+8 v0
  Guard Hoisted(Certain) not Equal(v5, null)
  v6 = Length v5
  v7 = Pointer v5
  v8 = Widen v1
  v9 = Widen v2
  v10 = Add v9, -1
  v11 = Widen v6
  Guard Hoisted(Certain) not Less(v8, 0)
  Guard Hoisted(Certain) Less(v10, v11)
  Goto b1
b1:
  v12 = Phi 0, v16
  v13 = Phi v1, v17
  Poll
  If Less(v13, v2) b2 b3
b2:
  v14 = Mul v4, v12
  v15 = Load Word[]+16 v7, v13
  v16 = Add v14, v15
  v17 = Add v13, 1
  Goto b1
b3:
  Return v12
*/
