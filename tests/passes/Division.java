// A division by a constant becomes a multiplication.
class Division {
    static int subject(int a) { return a / 10 + (a & 0xff) % 8; }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(i);
    }
}
/* after VectorizeAndUnroll
b0:
  v0 = Param 16
  v1 = Shr v0, 31
  v2 = Widen v0
  v3 = Mul v2, 3435973837
  v4 = Shr v3, 35
  v5 = Truncate v4
  v6 = Sub v5, v1
  v7 = And v0, 7
  v8 = Add v6, v7
  Return v8
*/
