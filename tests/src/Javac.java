import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.spi.ToolProvider;

/**
 * Runs many separate compilations in one warm JVM.
 *
 * <p>Each line of input has javac's arguments, separated by NUL. The answer is a line too: empty, or the messages of
 * a failed compilation with NUL for each newline.
 */
public class Javac {
    public static void main(String[] args) throws Exception {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            StringWriter messages = new StringWriter();
            PrintWriter log = new PrintWriter(messages);
            int status = javac.run(log, log, line.split("\0"));
            System.out.println(status == 0 ? "" : (messages + "javac exits with " + status).replace('\n', '\0'));
        }
    }
}
