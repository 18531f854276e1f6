// What the later libraries ask the VM of classes, threads and frames.
// release: 21
// flags: --finalization=disabled

import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

public class NewQueries {
    protected interface Nested {}

    static class Finalizable {
        static volatile boolean ran;

        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            ran = true;
        }
    }

    public static void main(String[] args) throws Exception {
        for (Class<?> type : new Class<?>[] {NewQueries.class, Nested.class, Nested[][].class, int.class, int[].class}) {
            System.out.println(type + " " + type.accessFlags().stream().sorted().toList() + " " + type.isPrimitive()
                    + " " + (type.getProtectionDomain() == NewQueries.class.getProtectionDomain()));
        }

        CountDownLatch started = new CountDownLatch(1);
        Thread sleeper = Thread.ofPlatform().priority(3).daemon().unstarted(() -> {
            try {
                started.countDown();
                Thread.sleep(Duration.ofDays(1));
            } catch (InterruptedException e) {
                System.out.println(e);
            }
        });
        sleeper.start();
        started.await();
        while (sleeper.getState() != Thread.State.TIMED_WAITING) Thread.sleep(0, 1000);
        System.out.println(sleeper.getStackTrace()[0].getMethodName() + " " + sleeper.getPriority());
        System.out.println(ManagementFactory.getThreadMXBean().getThreadInfo(sleeper.threadId()).isDaemon());
        sleeper.interrupt();
        System.out.println(sleeper.join(Duration.ofDays(1)) + " " + sleeper.getStackTrace().length);
        System.out.println(Thread.currentThread().threadId() + " " + (sleeper.threadId() > 3));

        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        PhantomReference<Object> phantom = new PhantomReference<>(new Finalizable(), queue);
        System.gc();
        System.out.println((queue.remove() == phantom) + " " + Finalizable.ran);
    }
}
