// A branch that is hard to predict becomes a select.
class Selects {
    static int subject(int a, int b) { return (a & 1) == 0 ? a + b : b; }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(i, 3);
    }
}
/* after Simplify
b0:
  v0 = Param 24
  v1 = Param 16
  v2 = Add v0, v1
  v3 = Select Disjoint(v0, 1), v2, v1
  Return v3
*/
