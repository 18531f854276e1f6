package app;

import java.net.URL;
import java.net.URLClassLoader;
import lib.Lib;

/** Each `main` fails in its own way with the old library. */
public class App {
    static class Method {
        public static void main(String[] args) { ((Runnable) () -> greet()).run(); }
        static void greet() { Lib.greet("you", 2); }
    }
    static class Field { public static void main(String[] args) { Lib.limit++; } }
    static class Access { public static void main(String[] args) { Lib.secret(); } }
    static class Static { public static void main(String[] args) { Lib.reset(); } }
    static class Missing { public static void main(String[] args) { new Lib.Newer(); } }
    static class Inherited { public static void main(String[] args) { new Lib.Child().inherited(); } }
    static class Handle { public static void main(String[] args) { Runnable task = Lib::shutDown; } }

    static class Abstract implements Lib.Plugin {
        public static void main(String[] args) { Lib.run(new Abstract()); }
        public void start() {}
    }

    static class Verify { public static void main(String[] args) { Drawing.draw(); } }
    static class Drawing { static void draw() { Lib.draw(new Lib.Square()); } }

    static class Final { public static void main(String[] args) { new Derived(); } }
    static class Derived extends Lib.Base { public static void main(String[] args) {} }

    static class Caught {
        public static void main(String[] args) {
            for (int i = 0; i < 2; i++) {
                try {
                    Method.greet();
                } catch (NoSuchMethodError error) {
                    System.gc();
                    if (i == 1 && args.length > 0) new Thread(() -> { throw new IllegalStateException(error); }).start();
                }
            }
        }
    }

    /** This one fails with the new library too: a second loader has its own `Token`. */
    static class Constraint {
        public static void main(String[] args) throws Exception {
            new Lib.Token();
            URL[] jars = {new URL("file:app.jar"), new URL("file:new.jar")};
            var loader = new URLClassLoader("plugins", jars, App.class.getClassLoader()) {
                @Override public Class<?> loadClass(String name) throws ClassNotFoundException {
                    return name.endsWith("Token") || name.endsWith("Guest") ? findClass(name) : super.loadClass(name);
                }
            };
            ((Runnable) loader.loadClass("app.App$Guest").getConstructor().newInstance()).run();
        }
    }
    public static class Guest implements Runnable { public void run() { Lib.take(new Lib.Token()); } }
}
