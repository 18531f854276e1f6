/** The Java half of `embed.rs`. */
public class Greeter {
    private final String greeting;

    public Greeter(String greeting) { this.greeting = greeting; }

    public String greet(String name) {
        if (name.isBlank()) throw new IllegalArgumentException("nobody to greet");
        return greeting + ", " + shout(name);
    }

    static native String shout(String text);
}
