public class Echo {
    public static void main(String[] args) {
        System.out.println(System.getProperty("greeting", "hello") + " " + java.util.List.of(args));
    }
}

class Home {
    public static void main(String[] args) {
        System.out.println(System.getProperty("java.home"));
    }
}

class Hot {
    static int often(int x) {
        return x * 31 + 7;
    }

    static int once(int x) {
        return x + 1;
    }

    public static void main(String[] args) {
        int x = once(0);
        for (int i = 0; i < 2_000_000; i++) {
            x = often(x);
        }
        System.out.println(x);
    }
}

class NoEntry {}

class NotStatic {
    public void main(String[] args) {}
}

/** Prints the loader and the module of a class. */
class Whose {
    public static void main(String[] args) throws Exception {
        Class<?> found = Class.forName(args[0]);
        ClassLoader loader = found.getClassLoader();
        System.out.println((loader == null ? "boot" : loader.getName()) + " " + found.getModule().getName());
    }
}

/** Starts threads with large stacks until there is no room for another. */
class Crowd {
    public static void main(String[] args) {
        try {
            while (true) {
                Thread thread = new Thread(null, new java.util.concurrent.Semaphore(0)::acquireUninterruptibly, "idle", 1 << 28);
                thread.setDaemon(true);
                thread.start();
            }
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
    }
}
