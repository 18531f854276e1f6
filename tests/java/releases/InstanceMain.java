// The launcher makes an instance, and calls an inherited `main` that takes no arguments.
// release: 25

interface Program {
    String name();

    default void main() {
        IO.println(name() + " on " + Thread.currentThread());
    }
}

public class InstanceMain implements Program {
    private final String name = "made by the launcher";

    public String name() {
        return name;
    }
}
