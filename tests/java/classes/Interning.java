// flags: -Xmx16m

import java.lang.ref.WeakReference;

/** Equal interned strings are one object, and the table keeps none alive. */
public class Interning {
    static WeakReference<String> dropped(int number) {
        return new WeakReference<>(("dropped " + number).intern());
    }

    public static void main(String[] args) {
        for (String literal : new String[] {"", "plain", "caf\u00e9", "nul\0", "\u4e16\u754c", "\ud800"}) {
            System.out.println(new String(literal.toCharArray()).intern() == literal);
        }
        // These two have the same bytes.
        System.out.println("\u4142".intern().length() + " " + "BA".intern().length());
        String kept = ("kept " + args.length).intern();
        WeakReference<String> weak = dropped(-1);
        for (int i = 0; i < 500_000; i++) {
            dropped(i);
        }
        System.gc();
        System.out.println(weak.get() + " " + (("kept " + args.length).intern() == kept));
    }
}
