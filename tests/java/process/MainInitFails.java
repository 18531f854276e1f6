// The main class's initialiser fails before main is called.
// compare: stderr
// exit: 1
public class MainInitFails {
    static {
        System.out.println("initialising");
        if (true) throw new IllegalStateException("in the initialiser");
    }

    public static void main(String[] args) {
        System.out.println("main");
    }
}
