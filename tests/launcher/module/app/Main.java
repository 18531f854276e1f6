package app;

public class Main {
    public static void main(String[] args) {
        Module logging = java.util.logging.Level.class.getModule();
        Module own = Main.class.getModule();
        System.out.println(own + " " + own.canRead(logging) + " " + java.util.List.of(args));
    }
}
