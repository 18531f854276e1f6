import java.lang.annotation.*;
import java.util.*;

/** Has javac write the attributes and instructions that are rare in the JDK's small classes. */
public sealed interface Rich {
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE_USE, ElementType.PARAMETER, ElementType.RECORD_COMPONENT})
    @interface Seen {
        long[] numbers() default {1, 2};
        Class<?> type() default int[].class;
        Retention nested() default @Retention(RetentionPolicy.CLASS);
    }

    @Target({ElementType.TYPE_USE, ElementType.PARAMETER})
    @interface Unseen {}

    record Pair<@Seen T extends @Unseen Number>(@Seen T first, @Unseen int second) implements @Seen Rich {}

    final class Bodies implements Rich {
        static Object annotated(@Seen Object value) throws @Seen Exception {
            try (@Seen AutoCloseable resource = (@Unseen AutoCloseable) value) {
                return value instanceof @Seen String ? new @Seen ArrayList<@Seen int @Unseen []>() : null;
            } catch (@Seen Error error) {
                return (Runnable) ArrayList<@Seen String>::new;
            }
        }

        synchronized double shuffled(long[] longs, double[][] grid, int key) {
            switch (key) {
                case 1, 2, 3 -> grid = new double[key][key];
                default -> longs[key] += longs[0]++;
            }
            switch (key += 1000) {
                case -5, 500 -> { synchronized (grid) { return grid[0][1] = key % 3f; } }
                default -> { return longs[1] << key; }
            }
        }
    }
}
