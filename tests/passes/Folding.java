// Constants fold, and an expression is made once.
class Folding {
    static int subject(int a, int b) {
        int four = 2 + 2;
        return (a * four + b) ^ (b + (a << 2)) ^ (a + 1 + 2) ^ (a << 7 | a >>> 25);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(i, i);
    }
}
/* after Simplify
b0:
  v0 = Param 24
  v1 = Add v0, 3
  v2 = Rotate v0, 7
  v3 = Xor v1, v2
  Return v3
*/
