import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/**
 * Runs many separate compilations in one warm JVM, so that cases may reuse class names and differ in flags.
 *
 * <p>Each is given as {@code FOLDER JAVAC-ARGUMENT... ;} and leaves {@code FOLDER/classes}, and also
 * {@code FOLDER/errors} if it fails.
 */
public class CompileEach {
    public static void main(String[] args) throws Exception {
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        for (List<String> rest = List.of(args); !rest.isEmpty(); ) {
            int end = rest.indexOf(";");
            Path folder = Path.of(rest.get(0));
            String classes = Files.createDirectories(folder.resolve("classes")).toString();
            List<String> options = new ArrayList<>(List.of("-encoding", "UTF-8", "-cp", classes, "-d", classes));
            options.addAll(rest.subList(1, end));
            StringWriter messages = new StringWriter();
            PrintWriter log = new PrintWriter(messages);
            if (javac.run(log, log, options.toArray(String[]::new)) != 0) {
                Files.writeString(folder.resolve("errors"), messages.toString());
            }
            rest = rest.subList(end + 1, rest.size());
        }
    }
}
