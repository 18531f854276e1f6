import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;

/** Work for a sampler. A line that calls a method of this file has that method's name, so each sampled call can be checked. */
public class Sampled {
    static native void interruptEvery(int microseconds);

    static native void interruptTwice();

    static native void step(boolean isOn);

    static native int throughC(int value);

    static int sink;
    static Object kept;

    interface Shape {
        int area(int scale);
    }

    static class Square implements Shape {
        public int area(int scale) {
            return leaf(scale) * 2;
        }
    }

    static class Circle implements Shape {
        public int area(int scale) {
            return wide(scale, 1L, 2.0, "x", scale) + 3;
        }
    }

    static class Line implements Shape {
        public int area(int scale) {
            return none();
        }
    }

    static class Base {
        int size() {
            return leaf(5);
        }
    }

    static class Middle extends Base {}

    /** Loading it discards the code that has taken {@link Base#size} for the only one. */
    static class Late extends Middle {
        int size() {
            return none();
        }
    }

    /** It is defined again and again, and unloaded. */
    public static class Fleeting implements IntUnaryOperator {
        public int applyAsInt(int value) {
            for (int i = 0; i < 300; i++) value = value * 31 + i;
            return value;
        }
    }

    static class Stop extends RuntimeException {
        Stop() {
            super(null, null, false, false);
        }
    }

    static final Shape[] SHAPES = {new Square(), new Circle(), new Line()};
    static final int[] NUMBERS = new int[40];
    static Base base = new Middle();

    static int leaf(int value) {
        return value * 31 ^ value >>> 3;
    }

    static int none() {
        return sink & 7;
    }

    static int wide(int a, long b, double c, String d, int e) {
        return (int) (a + b + e % c) + d.length();
    }

    static int fromC(int value) {
        return leaf(value);
    }

    static int descend(int depth) {
        return depth == 0 ? none() : descend(depth - 1) + 1;
    }

    static int fail(int depth) {
        if (depth == 0) throw new Stop();
        return fail(depth - 1) + 1;
    }

    static int length(int[] array) {
        return array.length;
    }

    static synchronized int locked(Object any) {
        Object[] array = any instanceof Comparable[] ? SHAPES : new Comparable<?>[1];
        if (any instanceof Comparable) array[0] = any;
        return any instanceof Shape[] ? leaf(1) : any.hashCode();
    }

    static int copy(int value) {
        int[] copy = new int[NUMBERS.length];
        System.arraycopy(NUMBERS, 1, copy, 0, 30);
        kept = copy;
        return Arrays.equals(copy, NUMBERS) ? (int) Math.sin(value) : 0;
    }

    static int change(boolean isTime) {
        if (isTime) base = new Late();
        return 1;
    }

    static int guess(int value, boolean isTime) {
        int[] pair = {value, base.size()};
        pair[0] += change(isTime);
        return isTime ? leaf(pair[0]) : pair[1];
    }

    static int turn(int value, boolean isTime) {
        int sum = SHAPES[value % 3].area(value);
        sum += descend(value % 5);
        sum += locked(value % 2 == 0 ? "text" : SHAPES);
        sum += copy(value);
        sum += throughC(value);
        sum += guess(value, isTime);
        try {
            sum += value % 4 == 0 ? fail(value % 3) : length(NUMBERS);
        } catch (Stop stop) {
            sum += none();
        }
        for (int i = 0; i < 4; i++) sum += leaf(sum);
        return sum;
    }

    static IntUnaryOperator define(byte[] fleeting) throws ReflectiveOperationException {
        Class<?> defined = MethodHandles.lookup().defineHiddenClass(fleeting, true).lookupClass();
        return (IntUnaryOperator) defined.getConstructor().newInstance();
    }

    static int rare(int value, byte[] fleeting) throws ReflectiveOperationException {
        IntUnaryOperator operator = define(fleeting);
        for (int i = 0; i < 30; i++) value = operator.applyAsInt(value);
        try {
            value += length(null);
        } catch (NullPointerException expected) {
            value += descend(150);
        }
        return value;
    }

    static Object churn(int rounds, byte[] fleeting) throws ReflectiveOperationException {
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < 200; i++) sink += turn(i, round == rounds / 2 && i == 0);
            sink += rare(round, fleeting);
            if (round % 40 == 39) System.gc();
            pause(3);
        }
        return null;
    }

    static void pause(int depth) {
        if (depth > 0) pause(depth - 1);
        else Thread.yield();
    }

    /** Each carrier is interrupted from the first virtual thread that it runs. */
    static Object hop(int rounds, byte[] fleeting) throws ReflectiveOperationException {
        interruptEvery(60);
        for (int i = 0; i < 50 * rounds; i++) pause(i % 9);
        return churn(rounds, fleeting);
    }

    static long most(long x) {
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        return x * 0x9e3779b97f4a7c15L ^ x >>> 29;
    }

    static long least(long x) {
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        x = x * 0x9e3779b97f4a7c15L ^ x >>> 29;
        return x * 0x9e3779b97f4a7c15L ^ x >>> 29;
    }

    /** Seven steps and three, each of which waits for the one before. Neither has a loop or a safepoint. */
    static long split(long x) {
        for (int i = 0; i < 10_000; i++) {
            x = most(x);
            x = least(x);
        }
        return x;
    }

    public static void main(String[] args) throws Exception {
        int rounds = Integer.parseInt(args[1]);
        byte[] fleeting;
        try (InputStream in = Sampled.class.getResourceAsStream("Sampled$Fleeting.class")) {
            fleeting = in.readAllBytes();
        }
        switch (args[0]) {
            case "step" -> {
                for (int i = 0; i < rounds; i++) sink += turn(i, false);
                step(false);
                step(true);
                for (int i = 0; i < 6; i++) sink += turn(i, false);
                step(false);
            }
            case "lines" -> {
                for (int i = 0; i < rounds; i++) sink += most(i);
                step(false);
                step(true);
                for (int i = 0; i < 10; i++) sink += most(i);
                step(false);
            }
            case "churn" -> {
                interruptEvery(60);
                churn(rounds, fleeting);
            }
            case "heirs" -> {
                // Every other class dies, which leaves holes that the next ones fit.
                IntUnaryOperator[] heirs = new IntUnaryOperator[rounds];
                for (int step = 1; step <= 4; step = step * 2) {
                    for (int i = 0; i < rounds; i += step) sink += (heirs[i] = define(fleeting)).applyAsInt(i);
                    System.gc();
                }
                kept = heirs;
                interruptEvery(60);
                for (int i = 0; i < 30 * rounds; i++) sink += heirs[i % rounds].applyAsInt(i);
            }
            case "virtual" -> {
                var executor = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
                Future<?>[] tasks = new Future<?>[4];
                for (int i = 0; i < tasks.length; i++) tasks[i] = executor.submit(() -> hop(rounds, fleeting));
                for (Future<?> task : tasks) task.get();
            }
            default -> {
                for (int i = 0; i < 50; i++) sink += split(i);
                if (args[0].equals("twice")) interruptTwice();
                else interruptEvery(100);
                for (int i = 0; i < rounds; i++) sink += split(i);
            }
        }
        interruptEvery(0);
    }
}
