import java.lang.management.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.*;

/** Threads report what they wait for and what they hold, and deadlocks are found. */
public class ThreadBeans {
    static final com.sun.management.ThreadMXBean BEAN =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static class Left {}
    static class Right {}
    static volatile Object sink;

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread thread, Thread.State state, Class<?> lock) {
        for (;; Thread.yield()) {
            ThreadInfo info = BEAN.getThreadInfo(thread.getId());
            if (info.getThreadState() == state && String.valueOf(info.getLockName()).startsWith(lock.getName())) return;
        }
    }

    static void show(Thread thread) {
        ThreadInfo info = BEAN.getThreadInfo(new long[] {thread.getId()}, true, true)[0];
        System.out.println(info.getThreadName() + " " + info.getThreadState() + " on " + info.getLockInfo().getClassName()
                + " owned by " + info.getLockOwnerName());
        for (MonitorInfo monitor : info.getLockedMonitors()) {
            System.out.println("  holds " + monitor.getClassName() + " in " + monitor.getLockedStackFrame().getMethodName());
        }
        for (LockInfo lock : info.getLockedSynchronizers()) System.out.println("  owns " + lock.getClassName());
    }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) Thread.yield();
    }

    static void cross(Object first, Object second, CountDownLatch latch) {
        synchronized (first) {
            meet(latch);
            enter(second);
        }
    }

    static void enter(Object lock) {
        synchronized (lock) {
            sink = lock;
        }
    }

    static synchronized void waitInside(Object inner, Object outer) {
        synchronized (outer) {
            synchronized (inner) {
                try {
                    inner.wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        }
    }

    static List<String> names(long[] ids) {
        return ids == null ? null : Arrays.stream(BEAN.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList();
    }

    public static void main(String[] args) throws Exception {
        System.out.println(names(BEAN.findDeadlockedThreads()) + " " + BEAN.isThreadContentionMonitoringEnabled());
        BEAN.setThreadContentionMonitoringEnabled(true);
        int before = BEAN.getThreadCount();
        long started = BEAN.getTotalStartedThreadCount();

        Object inner = new Left();
        Thread waiter = start("waiter", () -> waitInside(inner, new Right()));
        await(waiter, Thread.State.WAITING, Left.class);
        show(waiter);
        Thread.sleep(30);
        ThreadInfo waiting = BEAN.getThreadInfo(waiter.getId(), 1);
        System.out.println(Arrays.toString(waiting.getStackTrace()).contains("Object.wait") + " " + waiting.getWaitedCount()
                + " " + (waiting.getWaitedTime() >= 20) + " " + (BEAN.getThreadCount() - before));
        synchronized (inner) {
            inner.notify();
            System.out.println(waiter.getState());
            show(waiter);
        }
        waiter.join();
        System.out.println(BEAN.getThreadInfo(waiter.getId()) + " " + BEAN.getThreadCpuTime(waiter.getId()) + " "
                + (BEAN.getThreadCount() - before) + " " + (BEAN.getTotalStartedThreadCount() - started));

        Object left = new Left(), right = new Right();
        var both = new CountDownLatch(2);
        Thread a = start("a", () -> cross(left, right, both)), b = start("b", () -> cross(right, left, both));
        await(a, Thread.State.BLOCKED, Right.class);
        await(b, Thread.State.BLOCKED, Left.class);
        show(a);
        show(b);

        var lock = new ReentrantLock();
        Object monitor = new Left();
        var mixed = new CountDownLatch(2);
        Thread c = start("c", () -> {
            lock.lock();
            meet(mixed);
            enter(monitor);
        });
        Thread d = start("d", () -> {
            synchronized (monitor) {
                meet(mixed);
                lock.lock();
            }
        });
        await(c, Thread.State.BLOCKED, Left.class);
        await(d, Thread.State.WAITING, ReentrantLock.class);
        show(c);
        show(d);
        System.out.println(names(BEAN.findMonitorDeadlockedThreads()) + " " + names(BEAN.findDeadlockedThreads()));
        System.out.println(Arrays.stream(BEAN.dumpAllThreads(true, true)).map(ThreadInfo::getThreadName)
                .filter(name -> name.length() == 1 || name.equals("main")).toList());
        System.out.println(BEAN.getPeakThreadCount() >= before + 4 && BEAN.getDaemonThreadCount() >= 4);

        long id = Thread.currentThread().getId(), time = BEAN.getCurrentThreadCpuTime();
        while (BEAN.getThreadCpuTime(id) < time + 20_000_000) sink = new int[8];
        System.out.println(BEAN.getCurrentThreadUserTime() > 0 && BEAN.getThreadCpuTime(a.getId()) < BEAN.getThreadCpuTime(id));
        long bytes = BEAN.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 30_000; i++) sink = new byte[1000];
        sink = new byte[10_000_000];
        System.out.println((BEAN.getThreadAllocatedBytes(new long[] {id})[0] - bytes) / 1_000_000 + " MB");
    }
}
