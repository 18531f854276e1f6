import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import javax.security.auth.x500.X500Principal;

/** Uses a rare package if it has an argument. Otherwise it tells whether that has been loaded all the same. */
public class Ahead {
    public static class Hash {
        public static void main(String[] args) {
            System.out.println(new Object());
        }
    }

    public static void agentmain(String options) {}

    static boolean isHelper(Path task) {
        try {
            return Files.readString(task.resolve("comm")).startsWith("Start-up");
        } catch (java.io.IOException ended) {
            return false;
        }
    }

    @SuppressWarnings("deprecation")
    public static void main(String[] args) throws Exception {
        for (boolean isBusy = true; isBusy; Thread.sleep(20)) {
            try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
                isBusy = tasks.anyMatch(Ahead::isHelper);
            }
        }
        if (args.length > 0) {
            System.out.println(new X500Principal("CN=a"));
            if (args[0].equals("exit")) System.exit(0);
        } else {
            System.out.println(Package.getPackage("javax.security.auth.x500") != null);
        }
    }
}
