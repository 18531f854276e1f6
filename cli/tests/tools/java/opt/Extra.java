package opt;

/** A library that is there only for the compiler. */
public class Extra {
    public static void use() {}
}
