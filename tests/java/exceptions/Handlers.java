// Choice of handler, finally, resources, and the exceptions that instructions raise.
import java.io.IOException;

public class Handlers {
    int field;

    private void direct() {}

    record Resource(String name) implements AutoCloseable {
        public void close() { throw new IllegalStateException("close " + name); }
    }

    static void raise(int kind) throws Exception {
        Handlers none = null;
        switch (kind) {
            case 0 -> throw new IOException("checked");
            case 1 -> throw new AssertionError("error");
            case 2 -> throw null;
            case 3 -> none.field++;
            case 4 -> none.field = 1;
            case 5 -> none.direct();
            case 6 -> none.toString();
            case 7 -> ((Runnable) none).run();
            case 8 -> { synchronized (none) { kind++; } }
            case 9 -> kind /= kind - 9;
            case 10 -> Integer.parseInt("x");
            case 11 -> new Handlers().clone();
            default -> {}
        }
    }

    static String choose(int kind) {
        StringBuilder path = new StringBuilder();
        try {
            try {
                raise(kind);
                path.append("returned ");
            } catch (NullPointerException | ArithmeticException e) {
                path.append(e.getClass().getSimpleName()).append(' ');
            } catch (RuntimeException e) {
                throw new Error("wrapped", e);
            } finally {
                path.append("finally ");
            }
        } catch (Exception e) {
            path.append(e);
        } catch (Throwable e) {
            path.append(e).append(" / ").append(e.getCause());
        }
        return path.toString();
    }

    @SuppressWarnings("finally")
    static long overridden(int x) {
        for (int i = 0; ; i++) {
            try {
                if (i == 0) throw new Error();
                return x += 10;
            } finally {
                x++;
                if (i < 2) continue;
            }
        }
    }

    public static void main(String[] args) {
        for (int kind = 0; kind <= 12; kind++) System.out.println(kind + " " + choose(kind));
        System.out.println(overridden(1));
        try (Resource a = new Resource("a"); Resource b = new Resource("b")) {
            throw new IOException("body");
        } catch (IOException e) {
            System.out.println(e + " " + java.util.Arrays.toString(e.getSuppressed()));
        }
    }
}
