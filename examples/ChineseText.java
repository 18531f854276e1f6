// Chinese in literals and in names, with a character that takes two UTF-16 units.
import java.nio.charset.StandardCharsets;

public class ChineseText {
    static String 问候(String 名字) {
        return "你好，" + 名字 + "！";
    }

    public static void main(String[] args) {
        System.out.println(问候("世界"));

        String text = "𠮷祥如意";
        System.out.println(text + ": " + text.codePoints().count() + " characters, " + text.length()
                + " UTF-16 units, " + text.getBytes(StandardCharsets.UTF_8).length + " UTF-8 bytes");
    }
}
