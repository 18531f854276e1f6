// What does not change in a loop may be safe to read only behind a test within it.
public class GuardedInvariants {
    record Range(int from, int to, int step, int count) {}

    static class Base {
        int weigh() { return 1; }
    }

    static class Named extends Base {
        String name = "named";
        @Override int weigh() { return name.length(); }
    }

    static class Numbered extends Base {
        int number = -9;
        @Override int weigh() { return number; }
    }

    /** Only the array's class shows what class its element has. */
    static int elementField(Object[] row, int turns) {
        if (row[0] == null) return 0;
        int sum = 0;
        for (int i = 0; i < turns; i++) {
            if (row instanceof String[] words) sum += words[0].length();
            else sum += i;
        }
        return sum;
    }

    static void put(Object[] array, int index, Object value) {
        array[index] = value;
    }

    /** Only a test shows that there is a component class to check the store against. */
    static int storeCheck(Object target, int turns) {
        int sum = target.getClass().getName().length();
        for (int i = 0; i < turns; i++) {
            if (target instanceof Object[] array) put(array, i, "x");
            else sum += i;
        }
        return sum;
    }

    /** The class is known by way of its mirror, of another name for the object, or of a profile. */
    static int indirectly(Base base, Object other, Class<?> type, int turns) {
        int sum = base.hashCode() * 0 + other.hashCode() * 0;
        for (int i = 0; i < turns; i++) {
            if (type.isInstance(base) && type == Named.class) sum += ((Named) base).name.length();
            if (base == other && other instanceof Named named) sum += named.name.length();
            sum += base.weigh();
        }
        return sum;
    }

    static int length(Object value, int divisor, int turns) {
        int sum = value.hashCode() * 0;
        for (int i = 0; i < turns; i++) {
            if (value instanceof long[] longs && longs.length > 2) sum += (int) longs[2];
            if (value instanceof String[] words && words.length > 1 && words[1] != null) sum += words[1].length();
            if (value instanceof Class<?> type && type.isArray()) sum++;
            if (divisor != 0) sum += turns / divisor;
        }
        return sum;
    }

    public static void main(String[] args) {
        Object[][] rows = {new String[] {"abc"}, new Range[] {new Range(-9, -9, -9, -9)}};
        Object[][] arrays = {new String[10], new Object[10]};
        Object[] targets = {arrays[0], arrays[1], arrays[0], 42};
        Base[] bases = {new Named(), new Numbered()};
        Object[] values = {new long[] {1, 2, 3}, new String[] {"a", "bc"}, int[].class, new Range(9, 9, 9, 9)};
        long[] totals = new long[4];
        for (int i = 0; i < 30_000; i++) put(arrays[i & 1], 0, "y");
        for (int i = 0; i < 40_000; i++) {
            totals[0] += elementField(rows[i & 1], 10);
            totals[1] += storeCheck(targets[i & 3], 10);
            totals[2] += indirectly(bases[i & 1], bases[i >> 1 & 1], bases[i >> 2 & 1].getClass(), 10);
            totals[3] += length(values[i & 3], i % 3, 10);
        }
        System.out.println(java.util.Arrays.toString(totals));
    }
}
