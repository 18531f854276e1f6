// A branch that was never taken becomes an exit.
class Unreached {
    static int subject(int a) {
        if (a < 0) return Integer.toString(a).length();
        return a + 1;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(i);
    }
}
/* after Simplify
b0:
  v0 = Param 16
  Guard Unreached not Less(v0, 0)
  v1 = Add v0, 1
  Return v1
*/
