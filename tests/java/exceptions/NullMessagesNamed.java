// javac-flags: -g

/** With a table of local variables, the message of a NullPointerException uses their names. */
public class NullMessagesNamed {
    String[] names = new String[2];

    void run(int which) {
        {
            String first = "";
            first.length();
        }
        String second = null;
        System.out.println((which == 0 ? second.length() : names[which].length()));
    }

    public static void main(String[] args) {
        for (int which = 0; which < 2; which++) {
            try {
                new NullMessagesNamed().run(which);
            } catch (NullPointerException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
