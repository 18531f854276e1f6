import com.sun.tools.attach.VirtualMachine;

/** Ends the VM in the way that its argument names. */
public class Life {
    static native void raise(int signal);

    static native void awaitDataDump();

    static native int setVerbose(int flag, boolean on);

    static native void linked();

    static native void linkedSilently();

    static class Logged {}

    static class Silent {}

    static void switchLogging() {
        for (boolean on : new boolean[] {true, false}) {
            String codes = "";
            for (int flag = 0; flag <= 4; flag++) codes += " " + setVerbose(flag, on);
            System.out.println(on + codes);
            Object made = on ? new Logged() : new Silent();
            if (on) linked(); else linkedSilently();
            System.gc();
        }
    }

    public static void main(String[] args) throws Exception {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println("main");
        switch (args[0]) {
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "throw" -> throw new IllegalStateException();
            case "signal" -> {
                raise(15);
                Thread.sleep(Long.MAX_VALUE);
            }
            case "quit" -> {
                raise(3);
                awaitDataDump();
            }
            case "attach" -> VirtualMachine.attach("" + ProcessHandle.current().pid()).loadAgentPath(args[1], "late");
            case "verbose" -> switchLogging();
            default -> {}
        }
    }
}
