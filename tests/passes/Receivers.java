// A method that no class overrides is inlined with no test. The profile's one receiver gets a guard.
class Receivers {
    interface Source { int get(); }

    static class One implements Source { public int get() { return 1; } }

    int own() { return 2; }

    static int subject(Receivers receiver, Source source) { return receiver.own() + source.get(); }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(new Receivers(), new One());
    }
}
/* after Simplify
b0:
  v0 = Param 24
  v1 = Param 16
  Guard Rare not Equal(v0, null)
  Guard Rare not Equal(v1, null)
  Guard Mispredicted IsExactly<Receivers$One, null Absent>(v1)
  Return 3
*/
