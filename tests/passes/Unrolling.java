// A short counted loop does four iterations at once, and then the rest.
class Unrolling {
    static int subject(int[] values) {
        int hash = 0;
        for (int value : values) hash = hash * 31 + value;
        return hash;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(new int[40]);
    }
}
/* after VectorizeAndUnroll
b0:
  v0 = Param 16
  Guard Rare not Equal(v0, null)
  v1 = Length v0
  v2 = Pointer v0
  v3 = Add v1, -3
  Goto b1
b1:
  v4 = Phi 0, v17
  v5 = Phi 0, v18
  If Less(v5, v3) b2 b3
b2:
  Poll
  v6 = Load Word[]+16 v2, v5
  v7 = Mul v4, 31
  v8 = Add v6, v7
  v9 = Load Word[]+20 v2, v5
  v10 = Mul v8, 31
  v11 = Add v9, v10
  v12 = Load Word[]+24 v2, v5
  v13 = Mul v11, 31
  v14 = Add v12, v13
  v15 = Load Word[]+28 v2, v5
  v16 = Mul v14, 31
  v17 = Add v15, v16
  v18 = Add v5, 4
  Goto b1
b3:
  Goto b4
b4:
  v19 = Phi v4, v23
  v20 = Phi v5, v24
  Poll
  If Less(v20, v1) b5 b6
b5:
  v21 = Load Word[]+16 v2, v20
  v22 = Mul v19, 31
  v23 = Add v21, v22
  v24 = Add v20, 1
  Goto b4
b6:
  Return v19
*/
