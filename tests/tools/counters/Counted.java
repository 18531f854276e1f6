package sample;

import com.sun.management.GarbageCollectorMXBean;
import java.io.*;
import java.lang.invoke.MethodHandles;
import java.lang.management.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** Does what each line asks for, and answers it. */
public class Counted {
    static final int MB = 1 << 20;
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    static class Shortlived {}

    public static void main(String[] args) throws Exception {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = lines.readLine()) != null; ) {
            // What follows is to end the process.
            if (line.startsWith("last ")) {
                System.out.println("ending");
                line = line.substring(5);
            }
            String[] words = line.split(" ");
            System.out.println(answer(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0));
        }
    }

    static Object answer(String request, int count) throws Exception {
        switch (request) {
            case "collect" -> { for (int i = 0; i < count; i++) System.gc(); }
            case "drop" -> kept.clear();
            case "committed" -> { return Runtime.getRuntime().totalMemory() / MB; }
            case "churn" -> { for (int i = 0; i < count * 1024; i++) sink = new byte[1008]; }
            case "keep" -> { for (int i = 0; i < count * 1024; i++) kept.add(new byte[1008]); }
            case "direct" -> kept.add(ByteBuffer.allocateDirect(count * MB));
            case "small" -> { for (int i = 0; i < count * 64; i++) kept.add(ByteBuffer.allocateDirect(MB / 64)); }
            case "untouched" -> unsafe().allocateMemory((long) count * MB);
            case "transient" -> {
                for (int size : new int[] {1000, MB}) {
                    for (int i = 0; i < count; i++) {
                        long block = unsafe().reallocateMemory(unsafe().allocateMemory(size), 2 * size);
                        unsafe().freeMemory(block);
                    }
                }
            }
            case "map" -> {
                Path file = Files.write(Path.of("mapped"), new byte[count * MB]);
                try (FileChannel channel = FileChannel.open(file)) {
                    kept.add(channel.map(FileChannel.MapMode.READ_ONLY, 0, count * MB).load());
                }
            }
            case "threads" -> {
                CountDownLatch running = new CountDownLatch(count);
                for (int i = 0; i < count; i++) {
                    Thread thread = new Thread(() -> descend(1000, running));
                    thread.setDaemon(true);
                    thread.start();
                }
                running.await();
            }
            case "classes" -> {
                byte[] bytes = Counted.class.getResourceAsStream("Counted$Shortlived.class").readAllBytes();
                for (int i = 0; i < count; i++) MethodHandles.lookup().defineHiddenClass(bytes, true);
                return bytes.length;
            }
            case "beans" -> {
                StringBuilder all = new StringBuilder();
                // The first round loads the classes that the second needs.
                for (int round = 0; round < 2; round++) {
                    all.setLength(0);
                    for (var bean : ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class)) {
                        if (!bean.getName().endsWith("Cycles")) all.append(bean.getCollectionCount()).append(' ');
                    }
                    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
                    all.append(threads.getThreadCount()).append(' ').append(threads.getDaemonThreadCount()).append(' ');
                    all.append(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount()).append(' ');
                    all.append(ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount());
                }
                return all;
            }
            case "pools" -> {
                long initial = 0, max = 0;
                for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
                    if (pool.getType() != MemoryType.HEAP) continue;
                    initial += pool.getUsage().getInit();
                    max += Math.max(pool.getUsage().getMax(), 0);
                }
                // This reads the JDK's image.
                Object.class.getResourceAsStream("Object.class").close();
                long mapped = 0;
                for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
                    if (pool.getName().equals("mapped")) mapped += pool.getCount();
                }
                return initial / MB + " " + max / MB + " " + mapped;
            }
            case "uptime" -> { return ManagementFactory.getRuntimeMXBean().getUptime(); }
            case "compile" -> { for (int i = 0; i < 200; i++) hot(i); }
            case "exit" -> System.exit(count);
            case "halt" -> Runtime.getRuntime().halt(count);
            default -> throw new IllegalArgumentException(request);
        }
        return "done";
    }

    /** Its bytecode has 4 bytes. */
    static int hot(int number) {
        return number + 1;
    }

    static void descend(int depth, CountDownLatch running) {
        if (depth > 0) descend(depth - 1, running);
        running.countDown();
        while (true) java.util.concurrent.locks.LockSupport.park();
    }

    static sun.misc.Unsafe unsafe() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (sun.misc.Unsafe) field.get(null);
    }
}
