// Threads that use a class while another initialises it wait, then see its result or its failure.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;

public class InitThreads {
    static volatile CountDownLatch started;
    static int runs;

    static void dawdle() {
        runs++;
        started.countDown();
        try {
            Thread.sleep(50);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        System.gc();
    }

    static class Slow {
        static int value;
        static {
            // Links the instruction that the other threads will run, before the class is ready.
            read();
            dawdle();
            value = 42;
        }
    }

    static class Failing {
        static int value;
        static {
            dawdle();
            if (true) throw new IllegalStateException();
        }
    }

    static int read() { return Slow.value; }

    static void race(IntSupplier use) throws Exception {
        started = new CountDownLatch(1);
        Object[] seen = new Object[4];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < seen.length; i++) {
            int index = i;
            threads.add(new Thread(() -> {
                try {
                    seen[index] = use.getAsInt();
                } catch (LinkageError e) {
                    seen[index] = e.getClass();
                }
            }));
            threads.get(i).start();
            started.await();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(List.of(seen) + " " + runs);
    }

    public static void main(String[] args) throws Exception {
        race(InitThreads::read);
        race(() -> Failing.value);
    }
}
