import java.io.*;
import java.nio.file.*;

/**
 * {@code Batch FOLDER FIRST LAST} runs the programs with these seeds. Each one's output becomes a file in the
 * folder once it has ended, or is printed if the folder is {@code -}. The file {@code calls} gets the number of calls
 * of kernels, and of those that ended in optimised code.
 */
public class Batch {
    public static void main(String[] args) throws Exception {
        PrintStream console = System.out;
        for (long seed = Long.parseLong(args[1]); seed <= Long.parseLong(args[2]); seed++) {
            String name = "P" + seed;
            ByteArrayOutputStream output = new ByteArrayOutputStream();
            System.setOut(new PrintStream(output));
            Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            if (args[0].equals("-")) console.print(name + "\n" + output);
            else Files.write(Path.of(args[0], name), output.toByteArray());
        }
        if (!args[0].equals("-")) Files.writeString(Path.of(args[0], "calls"), Harness.calls + " " + Harness.optimisedCalls);
    }
}
