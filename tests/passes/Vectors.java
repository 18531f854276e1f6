// A loop that goes straight through arrays uses vectors, and polls between strips.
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
  v5 = Min v4, 65535
  Goto b1
b1:
  v6 = Phi 0, v11
  v7 = Phi 0, v18
  v8 = Phi v5, v21
  v9 = VectorBroadcast Word v1
  v10 = VectorBroadcast Word 0
  Goto b2
b2:
  v11 = Phi v6, v16
  v12 = Phi v10, v15
  If Less(v11, v8) b3 b4
b3:
  v13 = VectorLoad Word[]+16 v3, v11
  v14 = VectorInt(Add) Word v9, v13
  VectorStore Word[]+16 v3, v11, v14
  v15 = VectorInt(Add) Word v12, v14
  v16 = Add v11, 8
  Goto b2
b4:
  v17 = VectorReduce(Add) Word v12
  v18 = Add v7, v17
  EndVectors
  If Less(v11, v4) b5 b6
b5:
  Poll
  v19 = Add v11, 1
  v20 = Or v19, 65535
  v21 = Min v4, v20
  Goto b1
b6:
  Goto b7
b7:
  v22 = Phi v18, v26
  v23 = Phi v11, v27
  Poll
  If Less(v23, v2) b8 b9
b8:
  v24 = Load Word[]+16 v3, v23
  v25 = Add v1, v24
  Store Word[]+16 v3, v23, v25
  v26 = Add v22, v25
  v27 = Add v23, 1
  Goto b7
b9:
  Return v22
*/
