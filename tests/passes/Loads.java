// A load whose value is known is left out, but not past a store that may change it.
class Loads {
    int a, b;

    static int subject(Loads one, Loads other) {
        one.a = 5;
        int known = one.a + other.b;
        other.a = 6;
        return known + one.a + other.b;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(new Loads(), new Loads());
    }
}
/* after Simplify
b0:
  v0 = Param 24
  v1 = Param 16
  Guard Rare not Equal(v0, null)
  Store Loads+8 v0, 5
  Guard Rare not Equal(v1, null)
  v2 = Load Loads+12 v1
  v3 = Add v2, 5
  Store Loads+8 v1, 6
  v4 = Load Loads+8 v0
  v5 = Add v3, v4
  v6 = Add v2, v5
  Return v6
*/
