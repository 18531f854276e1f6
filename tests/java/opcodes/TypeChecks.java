// The instanceof, checkcast and aastore rules over classes, interfaces, arrays and a deep hierarchy.
import java.io.Serializable;

public class TypeChecks {
    interface I {}
    interface J extends I {}
    static class C0 {}
    static class C1 extends C0 {}
    static class C2 extends C1 implements J {}
    static class C3 extends C2 {}
    static class C4 extends C3 {}
    static class C5 extends C4 {}
    static class C6 extends C5 {}
    static class C7 extends C6 {}
    static class C8 extends C7 {}
    static class C9 extends C8 implements Cloneable {}
    static class C10 extends C9 {}

    static String instances(Object o) {
        boolean[] answers = {o instanceof Object, o instanceof I, o instanceof J, o instanceof C1, o instanceof C9, o instanceof C10, o instanceof Cloneable,
            o instanceof Serializable, o instanceof Object[], o instanceof I[], o instanceof C8[], o instanceof int[], o instanceof Object[][], o instanceof Cloneable[], o instanceof byte[]};
        StringBuilder row = new StringBuilder();
        for (boolean answer : answers) row.append(answer ? 'y' : '.');
        return row.toString();
    }

    static char cast(Object o, int kind) {
        try {
            switch (kind) {
                case 0 -> o = (I) o;
                case 1 -> o = (C9) o;
                case 2 -> o = (Object[]) o;
                case 3 -> o = (I[]) o;
                case 4 -> o = (int[]) o;
                case 5 -> o = (String) o;
                case 6 -> ((Object[]) new J[1])[0] = o;
                default -> ((Object[]) new Serializable[1][])[0] = o;
            }
            return 'y';
        } catch (ClassCastException e) {
            return 'c';
        } catch (ArrayStoreException e) {
            return 's';
        }
    }

    public static void main(String[] args) {
        Object[] values = {null, new Object(), "s", new C0(), new C2(), new C8(), new C10(), new int[0], new boolean[0], new int[0][], new J[0], new C1[0], new C10[0], new String[0][]};
        for (int round = 0; round < 2; round++) {
            for (Object o : values) {
                StringBuilder row = new StringBuilder(instances(o)).append(' ');
                for (int kind = 0; kind < 8; kind++) row.append(cast(o, kind));
                row.append(' ');
                for (Object other : values) row.append(other != null && other.getClass().isInstance(o) ? 'y' : '.');
                System.out.println(row + " " + (o == null ? null : o.getClass().getName()));
            }
        }
    }
}
