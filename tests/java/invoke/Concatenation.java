// String concatenation of every type, and the identity and coding of string constants.
public class Concatenation {
    static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object o) {
        return "<" + z + b + c + s + "\u0001" + i + j + "\u0002" + f + d + o + ">";
    }

    static class Elsewhere { static String literal() { return "shared"; } }

    public static void main(String[] args) {
        System.out.println(all(true, (byte) -1, 'x', (short) -2, Integer.MIN_VALUE, Long.MIN_VALUE, 1e10f, -0.0, null));
        System.out.println(all(false, (byte) 0, '字', (short) 0, 0, 0, Float.NaN, 1e-5, new Object() { public String toString() { return null; } }));
        String s = null;
        s += null;
        for (int i = 0; i < 4; i++) s += i + "é" + (char) ('α' + i);
        System.out.println(s + " " + s.hashCode() + " " + s.indexOf("éγ") + " " + s.compareTo("nullnull0éa") + " " + s.toUpperCase());

        String built = new StringBuilder("sha").append("red").toString();
        System.out.println(("shared" == Elsewhere.literal()) + " " + (built == "shared") + " " + (built.intern() == "shared"));
        String fresh = new String(new char[] {'n', 'e', 'w', '?', '字'});
        System.out.println((fresh.intern() == fresh) + " " + (fresh == new String(fresh).intern()));
        // Modified UTF-8 has its own forms for the null character and for surrogates.
        "\0\u007f\u0080\u00ff\u07ff\u0800\uffff😀\ud800".chars().forEach(unit -> System.out.print(Integer.toHexString(unit) + " "));
        System.out.println(String.format("%5d|%-5s|%08.3f|%x", 42, "é", Math.PI, -1L));
    }
}
