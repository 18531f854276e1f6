// Searching, comparing, hashing and coding strings of both widths, at every length around a vector's.

import static java.nio.charset.StandardCharsets.*;

import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.util.*;

public class StringLoops {
    static final Random random = new Random(2);
    static final String[] ALPHABETS = {"ab", "a\0\u007f", "ab\u0080\u00ff", "a\u0161\u6100", "a\uffff\ud83d\ude00"};
    static long sum;

    public static void main(String[] args) {
        for (String alphabet : ALPHABETS) {
            for (int length = 0; length < 300; length += length < 70 ? 1 : 19) {
                check(text(alphabet, length), alphabet);
                // One char that stands out, at the end or anywhere.
                String rare = alphabet.substring(alphabet.length() - 1);
                check("a".repeat(length) + rare + "a".repeat(random.nextInt(2) * random.nextInt(200)), alphabet);
            }
            System.out.println(sum);
        }
    }

    static void note(int value) {
        sum = sum * 1_000_003 + value;
    }

    static void note(String text) {
        for (int i = 0; i < text.length(); i++) note(text.charAt(i));
        note(text.length());
    }

    static String text(String alphabet, int length) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = alphabet.charAt(random.nextInt(alphabet.length()));
        return new String(chars);
    }

    static void check(String text, String alphabet) {
        int length = text.length(), from = random.nextInt(length + 1), to = from + random.nextInt(length - from + 1);
        note(text);
        note(text.hashCode());
        StringBuilder builder = new StringBuilder(text).append("ab");
        builder.setLength(length);
        String changed = text.substring(0, from) + text(alphabet, to - from) + text.substring(to);
        for (String other : List.of("", "b", "aab", "\u0161", changed, text + "a", text.substring(0, to),
                text.substring(from), text.substring(from, to), text(alphabet, 3), builder.toString())) {
            note(text.equals(other) ? 1 : 0);
            note(text.compareTo(other));
            note(text.indexOf(other));
            for (int start : new int[] {-1, from, length, length + 1}) {
                note(text.indexOf(other, start));
                note(builder.indexOf(other, start));
            }
        }
        for (int c : new int[] {-1, 0, 'b', 0x7f, 0xff, 0x161, 0x6100, 0xffff, 0x10061, 0x1f600}) {
            for (int start : new int[] {-1, from, length}) note(text.indexOf(c, start));
        }
        char[] chars = new char[length + 3];
        text.getChars(from, to, chars, 2);
        note(new String(chars, 1, length));
        note(builder.append('\u0100').append(text).append(text.toCharArray()).substring(from));
        for (Charset charset : List.of(UTF_8, ISO_8859_1, US_ASCII)) {
            byte[] bytes = text.getBytes(charset);
            note(new String(bytes, charset));
            note(new String(bytes, from / 2, bytes.length - from / 2, UTF_8));
            note(charset.decode(charset.encode(CharBuffer.wrap(text.toCharArray(), from, length - from))).toString());
        }
    }
}
