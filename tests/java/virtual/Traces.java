// release: 21
// A virtual thread's stack is its own frames and not its carrier's, whether it is mounted or not.
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class Traces {
    static volatile boolean spinning, done;

    static void print(String title, StackTraceElement[] trace) {
        System.out.println(title + " " + Arrays.stream(trace).map(frame -> frame.getClassName() + "." + frame.getMethodName()).toList());
    }

    static void look() {
        Thread.yield();
        print("thrown", new Throwable().getStackTrace());
        print("own", Thread.currentThread().getStackTrace());
        System.out.println(StackWalker.getInstance().walk(frames -> frames.map(StackWalker.StackFrame::getMethodName).toList()).toString());
    }

    static void spin() {
        spinning = true;
        while (!done) {}
    }

    static class Initialised {
        static int value;

        static {
            // Its carrier waits with it.
            LockSupport.parkNanos(1_000_000);
            Thread.yield();
            value = 7;
        }
    }

    public static void main(String[] args) throws Exception {
        Thread.startVirtualThread(Traces::look).join();

        Thread parked = Thread.startVirtualThread(() -> { while (!done) LockSupport.park(); });
        while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        print("parked", parked.getStackTrace());

        Thread spinner = Thread.startVirtualThread(Traces::spin);
        while (!spinning) Thread.sleep(1);
        print("mounted", spinner.getStackTrace());
        System.out.println(spinner.getState());
        boolean shown = Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream).anyMatch(frame -> frame.getMethodName().equals("spin"));
        System.out.println("on a carrier: " + shown);
        done = true;
        LockSupport.unpark(parked);
        parked.join();
        spinner.join();
        print("ended", parked.getStackTrace());

        Thread.startVirtualThread(() -> System.out.println(Initialised.value)).join();
        Object lock = new Object();
        Thread.startVirtualThread(() -> {
            synchronized (lock) {
                LockSupport.parkNanos(1_000_000);
                Thread.currentThread().interrupt();
                try {
                    lock.wait();
                } catch (InterruptedException e) {
                    System.out.println(Thread.holdsLock(lock) + " " + Thread.currentThread().isInterrupted());
                }
            }
        }).join();
    }
}
