// exit: 143

import java.util.concurrent.SynchronousQueue;
import sun.misc.Signal;
import sun.misc.SignalHandler;

/** Java handlers get signals, and SIGTERM runs the shutdown hooks. */
public class Signals {
    public static void main(String[] args) throws Exception {
        var received = new SynchronousQueue<String>();
        SignalHandler handler = signal -> {
            try {
                received.put(signal + " on " + Thread.currentThread().getName());
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
        Signal user = new Signal("USR1");
        System.out.println(user.getNumber() + " " + (Signal.handle(user, handler) == SignalHandler.SIG_DFL));
        for (int i = 0; i < 2; i++) {
            Signal.raise(user);
            System.out.println(received.take());
        }
        System.out.println(Signal.handle(user, SignalHandler.SIG_IGN) == handler);
        for (String name : new String[] {"SEGV", "KILL", "NONE"}) {
            try {
                Signal.handle(new Signal(name), handler);
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Signal.raise(new Signal("TERM"));
        Thread.currentThread().join();
    }
}
