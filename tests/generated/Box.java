/** An object with a field of each type. */
class Box {
    static final class Wide extends Box {
        long extra;

        Wide(int id) {
            super(id);
            extra = ~id;
        }

        @Override int weight() { return (int) extra + f_int; }
    }

    final int id;
    boolean f_boolean;
    byte f_byte;
    short f_short;
    char f_char;
    int f_int;
    long f_long;
    float f_float;
    double f_double;
    volatile int v_int;
    volatile long v_long;
    Box next = this;
    Object ref;

    Box(int id) {
        this.id = id;
        f_int = id + 1;
        f_long = id * 3L;
        f_double = id;
    }

    int weight() { return f_int; }

    synchronized int add(int amount) { return f_int += amount; }

    synchronized int share(int parts) { return f_int / parts; }
}
