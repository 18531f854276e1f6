// Child processes: pipes, environment, exit codes, destruction and a missing program.
import java.io.IOException;
import java.io.OutputStream;

public class Children {
    public static void main(String[] args) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "read line; echo $line $EXTRA; echo error >&2; exit 3");
        builder.environment().put("EXTRA", "世界");
        Process shell = builder.start();
        try (OutputStream in = shell.getOutputStream()) {
            in.write("hello\n".getBytes());
        }
        System.out.println(shell.inputReader().readLine() + " " + shell.errorReader().readLine() + " " + shell.waitFor());

        Process cat = new ProcessBuilder("cat").start();
        System.out.println(cat.isAlive() + " " + cat.toHandle().parent().orElseThrow().equals(ProcessHandle.current()));
        cat.toHandle().destroyForcibly();
        System.out.println(cat.waitFor());
        try {
            new ProcessBuilder("./absent").start();
        } catch (IOException e) {
            System.out.println(e);
        }
    }
}
