// A trusted field of a constant is folded once it is not zero, since until then it may not have been set.
class UnsetFields {
    record Pair(int set, int unset) {}

    static final Pair PAIR = new Pair(7, 0);

    static int subject() {
        return PAIR.set() + PAIR.unset();
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject();
    }
}
/* after Simplify
b0:
  v0 = Load UnsetFields$Pair+12 <UnsetFields$Pair>
  v1 = Add v0, 7
  Return v1
*/
