// flags: -ea -da:Assertions$Quiet -ea:java.util... -da:java.util.concurrent...

/** The most specific flag decides whether a class's assertions are enabled. */
public class Assertions {
    static class Quiet {}

    public static void main(String[] args) {
        Class<?>[] classes = {
            Assertions.class, Quiet.class, String.class, java.util.BitSet.class, java.util.regex.Pattern.class,
            java.util.concurrent.Phaser.class, java.sql.Date.class,
        };
        for (Class<?> each : classes) {
            System.out.println(each.getName() + " " + each.desiredAssertionStatus());
        }
        // From here on the loader decides, with a copy of the flags.
        Assertions.class.getClassLoader().setClassAssertionStatus("Other", false);
        System.out.println(Assertions.class.desiredAssertionStatus() + " " + Quiet.class.desiredAssertionStatus());
        try {
            assert args.length > 0 : "no arguments";
        } catch (AssertionError e) {
            System.out.println(e);
        }
    }
}
