// Thread states, names, groups, locals, handlers, and the stack of another thread.
import java.util.concurrent.locks.LockSupport;

public class Lifecycle {
    static final Object LOCK = new Object();
    static volatile int stage;

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        System.out.println(state + " " + thread.isAlive());
    }

    static void stages() {
        synchronized (LOCK) {
            stage = 1;
        }
        while (stage < 2) LockSupport.park();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            throw new IllegalStateException("the end");
        }
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        System.out.println(main + " " + main.getState() + " " + main.isDaemon() + " " + main.getThreadGroup().getParent().getName());
        Thread thread = new Thread(new ThreadGroup("group"), Lifecycle::stages, "工人");
        thread.setUncaughtExceptionHandler((t, e) -> System.out.println(t.getName() + " " + e));
        await(thread, Thread.State.NEW);
        synchronized (LOCK) {
            thread.start();
            await(thread, Thread.State.BLOCKED);
            System.out.println(thread.getStackTrace()[0].getMethodName() + " " + Thread.getAllStackTraces().containsKey(thread) + " " + thread.getThreadGroup().activeCount());
        }
        await(thread, Thread.State.WAITING);
        stage = 2;
        LockSupport.unpark(thread);
        await(thread, Thread.State.TIMED_WAITING);
        thread.join(5);
        thread.setName("renamed");
        thread.interrupt();
        thread.join();
        await(thread, Thread.State.TERMINATED);
        try {
            thread.start();
        } catch (IllegalThreadStateException e) {
            System.out.println(e + " " + thread.getStackTrace().length);
        }

        ThreadLocal<String> own = ThreadLocal.withInitial(() -> "initial"), inherited = new InheritableThreadLocal<>();
        own.set("main's");
        inherited.set("inherited");
        Thread child = new Thread(() -> System.out.println(own.get() + " " + inherited.get()));
        child.start();
        child.join();
    }
}
