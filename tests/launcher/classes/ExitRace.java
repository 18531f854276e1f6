/** Daemons call exit at about the moment that main returns. The argument says how long they wait. */
public class ExitRace {
    static volatile boolean returns;

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
        for (int i = 0; i < 2; i++) {
            Thread daemon = new Thread(() -> {
                while (!returns) Thread.yield();
                for (int spin = Integer.parseInt(args[0]); spin > 0; spin--) Thread.onSpinWait();
                System.exit(5);
            });
            daemon.setDaemon(true);
            daemon.start();
        }
        returns = true;
    }
}
