import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.invoke.MethodHandles;

/** The message of a NoSuchFieldError differs between releases. */
public class MissingField {
    static class Parent {
        static String[][] before;
    }

    static class Child extends Parent {}

    public static class User implements Runnable {
        public void run() {
            Child.before = null;
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = MissingField.class.getResourceAsStream("MissingField$User.class").readAllBytes();
        bytes = new String(bytes, ISO_8859_1).replace("before", "absent").getBytes(ISO_8859_1);
        Runnable user = (Runnable) MethodHandles.lookup().defineClass(bytes).getConstructor().newInstance();
        try {
            user.run();
        } catch (NoSuchFieldError error) {
            System.out.println(error);
        }
    }
}
