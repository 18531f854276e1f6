import java.util.ArrayList;
import java.util.List;

public class Frames {
    interface Shape {
        double area();

        default String name() { return "shape"; }
    }

    static class Square implements Shape {
        public double area() { return 2.25; }
    }

    static class Tile extends Square {
        @Override public double area() { return super.area() * 2; }
    }

    enum Colour { RED }

    static class Late {
        static int value = 7;

        static int get() { return value; }
    }

    static long scale(long amount, int times) {
        times++;
        return amount * times;
    }

    static void reuse() {
        {
            String first = "kept";
            first.length();
        }
        Thread.yield();
        char second = 'x';
        boolean third = second > 0;
        Object[] kinds = {Colour.RED, 5, Frames.class, new int[3][], 0.5f};
    }

    static synchronized int divide(int by) {
        return 1 / by;
    }

    static int middle() {
        return divide(0);
    }

    static void recover() {
        try {
            middle();
        } catch (IllegalStateException | ArithmeticException problem) {
            System.out.println("caught");
        }
    }

    static void work() {
        scale(1, 1);
    }

    public static void main(String[] args) throws Exception {
        long total = 40 + scale(5_000_000_000L, 2);
        reuse();
        Shape shape = new Tile();
        shape.area();
        ((Square) shape).area();
        Late.get();
        recover();
        List<String> texts = new ArrayList<>(List.of("</script><img src=x onerror=\"document.title='run'\"><!--\u001b[2J\n\ud800汉"));
        texts.forEach(text -> text.length());
        Thread worker = new Thread(Frames::work, "<b>worker</b>");
        worker.start();
        worker.join();
        System.out.println(total);
        System.exit(args.length);
    }
}
