// scale for -Xint: 0.01
import java.util.*;

/** Writing a document as JSON, parsing it by recursive descent and walking the result. */
public class Json {
    static class Parser {
        private final String text;
        private int at;

        Parser(String text) { this.text = text; }

        private char peek() {
            while (Character.isWhitespace(text.charAt(at))) at++;
            return text.charAt(at);
        }

        private boolean accept(char wanted) {
            if (peek() != wanted) return false;
            at++;
            return true;
        }

        private void expect(char wanted) {
            if (!accept(wanted)) throw new IllegalArgumentException("expected " + wanted + " at " + at);
        }

        Object value() {
            return switch (peek()) {
                case '{' -> object();
                case '[' -> array();
                case '"' -> string();
                case 't' -> word("true", true);
                case 'f' -> word("false", false);
                case 'n' -> word("null", null);
                default -> number();
            };
        }

        private Object word(String word, Object value) {
            if (!text.startsWith(word, at)) throw new IllegalArgumentException("expected " + word + " at " + at);
            at += word.length();
            return value;
        }

        private Map<String, Object> object() {
            Map<String, Object> members = new LinkedHashMap<>();
            expect('{');
            if (accept('}')) return members;
            do {
                String key = string();
                expect(':');
                members.put(key, value());
            } while (accept(','));
            expect('}');
            return members;
        }

        private List<Object> array() {
            List<Object> elements = new ArrayList<>();
            expect('[');
            if (accept(']')) return elements;
            do elements.add(value()); while (accept(','));
            expect(']');
            return elements;
        }

        private String string() {
            expect('"');
            StringBuilder result = new StringBuilder();
            for (char c; (c = text.charAt(at++)) != '"'; ) {
                if (c == '\\' && (c = text.charAt(at++)) == 'u') c = (char) Integer.parseInt(text, at, at += 4, 16);
                result.append(c);
            }
            return result.toString();
        }

        private Object number() {
            int start = at;
            while ("+-.0123456789eE".indexOf(text.charAt(at)) >= 0) at++;
            String digits = text.substring(start, at);
            return digits.contains(".") ? (Object) Double.valueOf(digits) : (Object) Long.valueOf(digits);
        }
    }

    static void write(Object value, StringBuilder out) {
        String separator = "";
        if (value instanceof Map<?, ?> members) {
            out.append('{');
            for (Map.Entry<?, ?> member : members.entrySet()) {
                write(member.getKey(), out.append(separator));
                write(member.getValue(), out.append(": "));
                separator = ",\n  ";
            }
            out.append('}');
        } else if (value instanceof List<?> elements) {
            out.append('[');
            for (Object element : elements) {
                write(element, out.append(separator));
                separator = ", ";
            }
            out.append(']');
        } else if (value instanceof String text) {
            out.append('"');
            for (int i = 0; i < text.length(); i++) {
                char c = text.charAt(i);
                if (c > 126) out.append("\\u").append(Integer.toHexString(c | 0x10000), 1, 5);
                else if (c == '"' || c == '\\') out.append('\\').append(c);
                else out.append(c);
            }
            out.append('"');
        } else {
            out.append(value);
        }
    }

    static final String[] WORDS = {"alpha", "a \"quoted\" remark", "Zürich", "C:\\temp", "delivery by the end of the week", "x"};

    static Map<String, Object> product(Random random, int depth) {
        Map<String, Object> product = new LinkedHashMap<>();
        product.put("id", (long) random.nextInt(10_000_000));
        product.put("name", WORDS[random.nextInt(WORDS.length)] + random.nextInt(100));
        product.put("price", random.nextInt(10_000) / 4.0);
        product.put("available", random.nextInt(4) == 0 ? null : random.nextBoolean());
        product.put("tags", Arrays.asList(WORDS).subList(0, random.nextInt(4)));
        List<Object> parts = new ArrayList<>();
        for (int i = 0; i < depth; i++) parts.add(product(random, depth - 1));
        product.put("parts", parts);
        return product;
    }

    public static void main(String[] args) {
        double rounds = 900 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            Object document = product(random, 5);
            StringBuilder text = new StringBuilder();
            write(document, text);
            Object parsed = new Parser(text.toString()).value();
            if (!parsed.equals(document)) throw new AssertionError(text);
            checksum = checksum * 31 + parsed.hashCode() + text.length();
        }
        System.out.println(checksum);
    }
}
