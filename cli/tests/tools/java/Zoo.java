import java.io.Serializable;
import java.util.List;

/** For `tables`, `explain` and `disasm`. */
public class Zoo {
    interface Pet { default String name() { return "pet"; } }
    interface Guard extends Pet { default String name() { return "guard"; } }

    static class Animal {
        byte legs;
        long born;
        String sound() { return "..."; }
        void feed(Object food) {}
        void feed(int grams) {}
        private void sleep() {}
    }

    static class Dog extends Animal implements Guard {
        short tricks;
        @Override String sound() { return "woof"; }
        void feed(String food) {}
        void sleep() {}
    }

    static void visit(Animal animal, Pet pet) {
        animal.feed("bone");
        animal.sleep();
        pet.name();
    }

    @Deprecated(since = "\033[31m\"é\"")
    record Cage<T extends Pet & Serializable>(List<? super T> pets, double... sizes) {
        long area(int kind) throws Exception {
            switch (kind) { case 1, 2, 3 -> kind += 1000; default -> kind = new int[2][kind].length; }
            try { return (long) (sizes[kind] * 1e-7); } catch (RuntimeException error) { return 5_000_000_000L; }
        }
    }
}
