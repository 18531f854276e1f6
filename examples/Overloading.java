// The static type of an argument chooses among overloads. Widening comes first, then boxing, then varargs.
public class Overloading {
    static String first(int value) { return "int " + value; }
    static String first(Character value) { return "Character " + value; }
    static String first(char... values) { return "char... " + values[0]; }

    static String second(Character value) { return "Character " + value; }
    static String second(char... values) { return "char... " + values[0]; }

    static String third(char... values) { return "char... " + values[0]; }

    static String describe(Object value) { return "an Object"; }
    static String describe(String value) { return "a String"; }

    public static void main(String[] args) {
        System.out.println("'a' widens:          " + first('a'));
        System.out.println("or else is boxed:    " + second('a'));
        System.out.println("or else is an array: " + third('a'));

        String text = "text";
        Object same = text;
        System.out.println("one value is " + describe(text) + " and " + describe(same));
    }
}
