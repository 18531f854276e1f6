// scale for -Xint: 0.008
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Building, encoding, splitting, parsing and matching lines of a log. */
public class Strings {
    static final String[] PATHS = {"/index.html", "/api/users", "/café/menu", "/搜索/结果", "/static/app.js"};
    static final Pattern USER = Pattern.compile("user=([a-z]+)(\\d+)");

    static String log(int seed) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 500; i++) {
            int n = seed * 7919 + i * 31;
            text.append(n).append(",GET ").append(PATHS[n % PATHS.length]).append(", user=guest" + n % 97 + " \n");
        }
        return text.toString();
    }

    public static void main(String[] args) {
        double rounds = 3500 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            byte[] bytes = log(round % 10_000).getBytes(StandardCharsets.UTF_8);
            for (String line : new String(bytes, StandardCharsets.UTF_8).split("\n")) {
                String[] fields = line.split(",");
                checksum += Integer.parseInt(fields[0]) + fields[1].toUpperCase(Locale.ROOT).replace("/", "::").hashCode();
                Matcher matcher = USER.matcher(fields[2].trim());
                if (matcher.matches() && !line.contains("static")) checksum += matcher.group(2).length();
            }
        }
        System.out.println(checksum);
    }
}
