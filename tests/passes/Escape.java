// Objects that no other code sees become virtual, and lose their locks.
class Escape {
    int value;
    Escape inner;

    synchronized void add(int amount) { value += amount; }

    static int subject(int a, int b) {
        Escape outer = new Escape();
        outer.inner = new Escape();
        outer.inner.add(a);
        outer.inner.add(b);
        return outer.inner.value;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1000; i++) subject(i, i);
    }
}
/* after VectorizeAndUnroll
b0:
  v0 = Param 24
  v1 = Param 16
  v2 = Add v0, v1
  Return v2
*/
