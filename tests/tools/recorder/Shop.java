import java.io.*;

/** Takes an order for each line, and answers with the folder of its chunks. */
public class Shop extends Checks {
    public static void main(String[] args) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        int number = 0;
        for (String customer; (customer = in.readLine()) != null;) {
            order(++number, customer);
            // A recording that starts ends the current chunk.
            if (customer.equals("rotate")) new jdk.jfr.Recording().start();
            System.out.println(System.getProperty("jdk.jfr.repository"));
        }
    }
}
