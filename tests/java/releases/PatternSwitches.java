// Switches over types, records and enums, which `invokedynamic` links to the library's bootstrap methods.
// release: 21

import java.util.List;

public class PatternSwitches {
    sealed interface Shape permits Circle, Box, Mark {}
    record Circle(double radius) implements Shape {}
    record Box(Shape inner, int depth) implements Shape {}
    enum Mark implements Shape { DOT, CROSS }
    record Moody(int value) {
        public int value() { throw new IllegalStateException("no value"); }
    }

    static String describe(Object subject) {
        return switch (subject) {
            case null -> "nothing";
            case Box(Circle(double radius), int depth) when depth > 1 -> "deep circle " + radius;
            case Box(Shape inner, int depth) -> "box of " + describe(inner);
            case Mark.DOT -> "dot";
            case Shape shape -> "shape " + shape;
            case Moody(int value) -> "moody " + value;
            case int[] numbers -> numbers.length + " numbers";
            case String text when text.isEmpty() -> "empty";
            default -> subject.getClass().getSimpleName();
        };
    }

    public static void main(String[] args) {
        List<Object> subjects = List.of(new Box(new Circle(1), 2), new Box(new Box(Mark.DOT, 0), 1), Mark.CROSS,
                new int[3], "", "text", 7L);
        subjects.forEach(subject -> System.out.println(describe(subject)));
        int total = describe(null).length();
        for (int i = 0; i < 20_000; i++) total += describe(subjects.get(i % subjects.size())).length();
        System.out.println(total);
        try {
            describe(new Moody(1));
        } catch (MatchException e) {
            System.out.println(e.getCause());
        }
    }
}
