import java.io.*;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.*;
import javax.management.remote.*;

/** A program in a known state, which answers one line for each that it reads. */
public class Subject {
    static class Kept { long a, b; }
    static class Dropped {}
    static class OnStack {}
    static class Late {}
    static class Later {}
    static class Plugin {}

    static class Loader extends ClassLoader {
        Loader() throws IOException {
            byte[] bytes = Subject.class.getResourceAsStream("Subject$Plugin.class").readAllBytes();
            defineClass(null, bytes, 0, bytes.length);
        }
    }

    static class Stalling {
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            stalled.countDown();
            new CountDownLatch(1).await();
        }
    }

    static class Finalizable {
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { finalized.incrementAndGet(); }
    }

    static final CountDownLatch stalled = new CountDownLatch(1), released = new CountDownLatch(1);
    static final AtomicInteger finalized = new AtomicInteger();
    static final BlockingQueue<String> agentOptions = new LinkedBlockingQueue<>();
    static final Object[] kept = new Object[1234];
    static Object held, loader, nothing;

    public static void agentmain(String options) throws InterruptedException {
        agentOptions.add("agent " + options);
        if ("slow".equals(options)) released.await();
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static void deadlock() throws InterruptedException {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Phaser both = new Phaser(2);
        Thread left = start("left \"é\"", () -> {
            synchronized (monitor) {
                both.arriveAndAwaitAdvance();
                lock.lock();
            }
        });
        Thread right = start("right", () -> {
            held = new byte[3 << 20];
            lock.lock();
            both.arriveAndAwaitAdvance();
            synchronized (monitor) { lock.unlock(); }
        });
        while (!lock.hasQueuedThread(left)) Thread.sleep(1);
        await(left, Thread.State.WAITING);
        await(right, Thread.State.BLOCKED);
    }

    static void parkWithLocal() {
        Object local = new OnStack();
        while (nothing == null) LockSupport.park();
        held = local;
    }

    static Object answer(String request) throws Exception {
        if (request.startsWith("service:")) {
            try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(request))) {
                return ManagementFactory.getPlatformMXBean(connector.getMBeanServerConnection(), RuntimeMXBean.class).getPid();
            } catch (IOException e) {
                return "closed";
            }
        }
        switch (request) {
            case "garbage" -> {
                Object[] dropped = new Object[500];
                for (int i = 0; i < dropped.length; i++) dropped[i] = new Dropped();
                // Old objects stay until the next full collection.
                System.gc();
                Arrays.fill(dropped, null);
            }
            case "finalizable" -> {
                new Stalling();
                do System.gc(); while (!stalled.await(10, TimeUnit.MILLISECONDS));
                for (int i = 0; i < 7; i++) new Finalizable();
            }
            case "finalized" -> { return finalized; }
            case "collections" -> { return ManagementFactory.getGarbageCollectorMXBeans().get(1).getCollectionCount(); }
            case "uptime" -> { return ManagementFactory.getRuntimeMXBean().getUptime(); }
            case "version" -> { return System.getProperty("java.vm.name") + " version " + System.getProperty("java.vm.version"); }
            case "late" -> new Late();
            case "later" -> new Later();
            case "huge" -> System.setProperty("huge", "x".repeat(2_000_000));
            case "descriptors" -> {
                List<Object> files = new ArrayList<>();
                held = files;
                try {
                    while (true) files.add(new FileInputStream("/dev/null"));
                } catch (IOException e) {
                    return e.getMessage();
                }
            }
            case "agent" -> { return agentOptions.take(); }
            case "release" -> released.countDown();
            case "null" -> {
                try {
                    return nothing.hashCode();
                } catch (NullPointerException e) {
                    return e.getMessage() != null;
                }
            }
            default -> throw new IllegalArgumentException(request);
        }
        return "done";
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < kept.length; i++) kept[i] = new Kept();
        loader = new Loader();
        System.setProperty("set.later", "a=é");
        deadlock();
        Runnable body = Subject::parkWithLocal;
        Thread parked = Runtime.version().feature() < 21 ? start("parked", body)
                : (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        await(parked, Thread.State.WAITING);
        System.out.println("ready");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) System.out.println(answer(line));
    }
}
