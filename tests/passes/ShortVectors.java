// A vector loop that cannot be longer than a strip has no loop around it.
class ShortVectors {
    static void subject(int[] values, int count) {
        for (int i = 0; i < (count & 0xffff); i++) values[i]++;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(new int[40], 40);
    }
}
/* after VectorizeAndUnroll
b0:
  v0 = Param 24
  v1 = Param 16
  v2 = And v1, 65535
  Guard Hoisted(Certain) not Equal(v0, null)
  v3 = Length v0
  v4 = Pointer v0
  v5 = Widen v2
  v6 = Add v5, -1
  v7 = Widen v3
  Guard Hoisted(Certain) Less(v6, v7)
  v8 = Add v2, -7
  v9 = VectorBroadcast Word 1
  Goto b1
b1:
  v10 = Phi 0, v13
  If Less(v10, v8) b2 b3
b2:
  v11 = VectorLoad Word[]+16 v4, v10
  v12 = VectorInt(Add) Word v11, v9
  VectorStore Word[]+16 v4, v10, v12
  v13 = Add v10, 8
  Goto b1
b3:
  EndVectors
  Goto b4
b4:
  v14 = Phi v10, v17
  Poll
  If Less(v14, v2) b5 b6
b5:
  v15 = Load Word[]+16 v4, v14
  v16 = Add v15, 1
  Store Word[]+16 v4, v14, v16
  v17 = Add v14, 1
  Goto b4
b6:
  Return
*/
