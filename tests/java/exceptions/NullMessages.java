import java.util.*;
import java.util.function.*;

/** A NullPointerException says what failed and what was null. */
public class NullMessages {
    static NullMessages shared;
    static int index;
    NullMessages next;
    NullMessages[][] grid = new NullMessages[2][2];
    int[] numbers;
    long wide;

    static void show(Runnable action) {
        try {
            action.run();
            System.out.println("nothing was thrown");
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    static <T> T nothing() {
        return null;
    }

    NullMessages find(String name, Object[] all, StringBuilder text, long[][] table, List<String> list, boolean exact) {
        return null;
    }

    static void parameters(long first, String second) {
        second.length();
    }

    void changed(double first, String second) {
        second = nothing();
        second.length();
    }

    static void inLoop(String text) {
        for (int i = 0; i < 3; i++) {
            text.length();
            text = null;
        }
    }

    static void inHandler(String text) {
        try {
            text = null;
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            text.length();
        }
    }

    void own() {
        next.next = this;
    }

    static int hot(NullMessages object) {
        return object.numbers.length;
    }

    public static void main(String[] args) {
        NullMessages some = new NullMessages(), ring = new NullMessages();
        ring.next = ring;
        show(() -> shared.wide = 1);
        show(() -> index = (int) some.next.wide);
        show(() -> some.numbers[0]++);
        show(() -> some.next.wide += 2);
        show(() -> index = some.numbers.length);
        show(() -> ring.next.next.next.next.next.next.numbers[1] = 0);
        show(() -> some.grid[index][1].own());
        show(() -> some.grid[new int[] {1}[0]][index + 1].own());
        show(() -> some.grid[Math.abs(1)][args.length].own());
        show(() -> some.find("", null, null, null, null, true).find("", null, null, null, null, false));
        show(() -> some.find("", null, null, null, null, true).next.own());
        show(() -> NullMessages.<long[]>nothing()[0] = 1);
        show(() -> NullMessages.<boolean[]>nothing()[0] = true);
        show(() -> index = NullMessages.<char[]>nothing()[0]);
        show(() -> NullMessages.<Object[]>nothing()[0] = "");
        show(() -> NullMessages.<int[]>nothing().clone());
        show(() -> NullMessages.<String[]>nothing().clone());
        show(() -> NullMessages.<Object>nothing().equals(""));
        show(() -> NullMessages.<StringBuilder>nothing().append(1.5f));
        show(() -> NullMessages.<List<String>>nothing().add(0, ""));
        show(() -> index = NullMessages.<Integer>nothing());
        show(() -> ((String) null).length());
        show(() -> (index == 0 ? shared : some).own());
        show(() -> { throw NullMessages.<RuntimeException>nothing(); });
        show(() -> { synchronized (shared) { index = 0; } });
        show(() -> { String local = null; local.length(); });
        show(() -> parameters(1, null));
        show(() -> some.changed(1, ""));
        show(() -> inLoop(""));
        show(() -> inHandler(""));
        show(some::own);
        show(() -> { switch (NullMessages.<Thread.State>nothing()) { case NEW: index = 0; } });

        show(() -> { throw new NullPointerException(); });
        show(() -> { throw new NullPointerException("given"); });
        show(() -> System.arraycopy(null, 0, args, 0, 0));
        show(() -> ((Function<String, Integer>) String::length).apply(null));
        show(() -> new StringTokenizer(null));
        show(() -> new ArrayList<>((List<String>) null));

        ring.numbers = new int[1];
        for (int i = 0; i < 1000; i++) hot(ring);
        show(() -> hot(some));
        show(() -> hot(null));
    }
}
