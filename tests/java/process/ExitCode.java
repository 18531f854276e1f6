// System.exit from another thread runs the hooks, but no finally block, and waits for no thread.
// exit: 42
public class ExitCode {
    public static void main(String[] args) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        Thread removed = new Thread(() -> System.out.println("removed hook"));
        runtime.addShutdownHook(removed);
        runtime.addShutdownHook(new Thread(() -> System.out.print("hook, with no line end")));
        System.out.println(runtime.removeShutdownHook(removed));
        new Thread(() -> {
            try {
                System.exit(256 + 42);
            } finally {
                System.out.println("finally");
            }
        }).start();
        Thread.sleep(Long.MAX_VALUE);
    }
}
