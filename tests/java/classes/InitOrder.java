// What starts the initialisation of a class, what does not, and in which order (JVMS 5.5).
public class InitOrder {
    static int log(String what) {
        System.out.println("  " + what);
        return 1;
    }

    interface Plain { int X = log("Plain"); }
    interface Top { int Y = log("Top"); default void top() {} }
    interface Middle extends Top { int Z = log("Middle"); }
    interface Bottom extends Middle { int W = log("Bottom"); default void bottom() {} }
    static class Base { static int inherited = log("Base"); static void call() {} { log("Base instance"); } }
    static class Derived extends Base implements Plain, Bottom {
        static final String CONSTANT = "constant";
        static { log("Derived"); }
        Derived(int unused) { log("Derived constructor"); }
    }
    static class Written { static int value = log("Written"); }
    static class Called { static { log("Called"); } static void call(int unused) {} }
    static class Named { static { log("Named"); } }
    static class Ping { static int early = 1; static int value = Pong.value + 10; static int late = 5; }
    static class Pong { static int value = Ping.early + Ping.late + 100; }
    static class Constants { static final long J = 1L << 40; static final double D = 0.5; static final char C = 'c'; static final String S = "s"; }

    public static void main(String[] args) throws Exception {
        System.out.println("nothing: " + Derived.CONSTANT + new Derived[1].length + Derived.class.getName() + ((Object) "" instanceof Derived));
        Class.forName("InitOrder$Named", false, InitOrder.class.getClassLoader());
        System.out.println("inherited members");
        Derived.inherited++;
        Derived.call();
        System.out.println("new");
        new Derived(log("argument"));
        System.out.println("interface fields");
        System.out.println(Derived.Z + Derived.X);
        Written.value = log("value to write");
        Called.call(log("argument"));
        Class.forName("InitOrder$Named");
        System.out.println("cycle: " + Ping.value + " " + Pong.value);
        for (String name : "J D C S".split(" ")) System.out.println(Constants.class.getDeclaredField(name).get(null));
    }
}
