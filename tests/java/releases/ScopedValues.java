// Scoped values nest, and are still right after the stack has overflowed in the middle of binding them.
// release: 25

public class ScopedValues {
    static final ScopedValue<Integer> DEPTH = ScopedValue.newInstance();
    static final ScopedValue<String> NAME = ScopedValue.newInstance();
    static int wrong;

    static int sum(int depth) {
        return depth == 0 ? 0 : ScopedValue.where(DEPTH, depth).call(() -> sum(depth - 1) + DEPTH.get());
    }

    static void overflow(int depth) {
        try {
            ScopedValue.where(DEPTH, depth + 1).run(() -> overflow(depth + 1));
        } catch (StackOverflowError e) {
            // The check below may overflow again, and then the caller checks.
        }
        if (DEPTH.get() != depth) wrong++;
    }

    public static void main(String[] args) throws Exception {
        ScopedValue.where(NAME, "outer").run(() -> {
            long total = 0;
            for (int i = 0; i < 2_000; i++) total += sum(i % 20);
            System.out.println(total + " " + NAME.get() + " " + DEPTH.isBound());
        });
        Thread deep = Thread.ofPlatform().stackSize(200_000).start(() -> {
            ScopedValue.where(NAME, "deep").where(DEPTH, 0).run(() -> {
                if (DEPTH.get() == 0) overflow(0);
                System.out.println(wrong + " wrong in " + NAME.get());
            });
            System.out.println(NAME.isBound());
        });
        deep.join();
    }
}
