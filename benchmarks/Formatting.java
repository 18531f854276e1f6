// scale for -Xint: 0.03
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Formats, dates and regular expressions: filling in letters and reading them back. */
public class Formatting {
    static final DateTimeFormatter STAMP = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm", Locale.ROOT);
    static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");
    static final Pattern ADDRESS = Pattern.compile("[\\w.]+@(?:[a-z]+\\.)+(com|org|net)\\b");
    static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d");
    static final Pattern SPACE = Pattern.compile("[\\s,.]+");
    static final String LETTER = "Dear {name}, your order {order} of {date} comes to {total}. Questions? Write to {contact}, quoting {order}.";
    static final String[] NAMES = {"customer", "club member", "subscriber", "Société Anonyme"};

    static String letter(int number, LocalDateTime date) {
        Map<String, String> values = Map.of(
            "name", NAMES[number % NAMES.length],
            "order", String.format(Locale.ROOT, "%06d-%X", number, number * 31),
            "date", STAMP.format(date),
            "total", String.format(Locale.ROOT, "%,10.2f %s", number * 1.25, "EUR").strip(),
            "contact", "desk" + number % 17 + "@mail.example." + (number % 2 == 0 ? "com" : "org"));
        return PLACEHOLDER.matcher(LETTER).replaceAll(match -> values.get(match.group(1)));
    }

    static long read(String letter) {
        long checksum = 0;
        for (Matcher address = ADDRESS.matcher(letter); address.find(); ) checksum += address.group().hashCode();
        for (Matcher date = DATE.matcher(letter); date.find(); ) checksum += LocalDateTime.parse(date.group(), STAMP).getDayOfYear();
        StringJoiner initials = new StringJoiner(".", "<", ">");
        for (String word : SPACE.split(letter)) initials.add(word.substring(0, 1).toLowerCase(Locale.ROOT));
        return checksum + initials.toString().hashCode();
    }

    public static void main(String[] args) {
        double rounds = 25_000 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        LocalDateTime date = LocalDateTime.of(2020, 1, 1, 0, 0);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            date = date.plusMinutes(97);
            checksum = checksum * 31 + read(letter(round, date));
        }
        System.out.println(checksum);
    }
}
