// A loop that goes straight through arrays uses vectors.
class Vectors {
    static int subject(int[] values, int amount) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) sum += values[i] += amount;
        return sum;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(new int[40], i);
    }
}
/* after VectorizeAndUnroll
b0:
  v0 = Param 24
  v1 = Param 16
  Guard Hoisted(Certain) not Equal(v0, null)
  v2 = Length v0
  v3 = Pointer v0
  v4 = Add v2, -7
  v5 = VectorBroadcast Word v1
  v6 = VectorBroadcast Word 0
  Goto b1
b1:
  v7 = Phi 0, v12
  v8 = Phi v6, v11
  If Less(v7, v4) b2 b3
b2:
  v9 = VectorLoad Word[]+16 v3, v7
  v10 = VectorInt(Add) Word v5, v9
  VectorStore Word[]+16 v3, v7, v10
  v11 = VectorInt(Add) Word v8, v10
  v12 = Add v7, 8
  Goto b1
b3:
  v13 = VectorReduce(Add) Word v8
  EndVectors
  Goto b4
b4:
  v14 = Phi v13, v18
  v15 = Phi v7, v19
  Poll
  If Less(v15, v2) b5 b6
b5:
  v16 = Load Word[]+16 v3, v15
  v17 = Add v1, v16
  Store Word[]+16 v3, v15, v17
  v18 = Add v14, v17
  v19 = Add v15, 1
  Goto b4
b6:
  Return v14
*/
