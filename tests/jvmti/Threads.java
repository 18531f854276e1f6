import java.lang.reflect.Method;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Threads and monitors as an agent sees them: first platform threads, and then virtual ones if the JDK has those. */
public class Threads {
    static native void enableEvents();
    static native long driftOfLocals(Thread thread);
    static native void watch(Object monitor);
    static native void watchMounts(boolean on);
    static native String takeEvents();
    static native Thread partner(Thread thread, boolean isVirtual);
    static native int state(Thread thread);
    static native int suspend(Thread thread);
    static native int resume(Thread thread);
    static native int stop(Thread thread, Object exception);
    static native int interrupt(Thread thread);
    static native String changeList(boolean suspends, Object... threads);
    static native int changeVirtual(boolean suspends, Thread... except);
    static native void setGate(int value);
    static native int gate();
    static native void passGate();
    static native int runAgent(Thread thread, int priority);
    static native String info(Thread thread);
    static native String children(ThreadGroup group);
    static native int listings(Thread thread);
    static native int store(Thread thread, long value);
    static native long stored(Thread thread);
    static native long cpuTime(Thread thread);
    static native String trace(Thread thread, int start, int most);
    static native String otherTraces(Thread thread);
    static native String monitors(Thread thread);
    static native int ownedCount();
    static native void lockRaw(boolean enters);
    static native void lock(Object monitor, boolean enters);
    static native String usage(Object monitor);
    static native void misuse(Thread thread, Object other);

    static final int WAITING = 0x80, BLOCKED = 0x400, SUSPENDED = 0x100000, IN_NATIVE = 0x400000;
    static final int RELEASE = Runtime.version().feature();

    /** Each virtual thread has an OS thread of its own. */
    static final boolean BOUND = Boolean.getBoolean("bound");

    static boolean virtual;
    static volatile boolean done;
    static volatile long counter;
    static volatile Object kept;

    interface Body {
        void run() throws Exception;
    }

    record Task(Body body) implements Runnable {
        public void run() {
            try {
                body.run();
            } catch (Exception e) {
                say("threw", e.getClass().getName());
            }
        }
    }

    static void say(Object... words) {
        StringBuilder line = new StringBuilder();
        for (Object word : words) line.append(word).append(' ');
        System.out.println(line);
    }

    static Thread make(String name, Body body) throws Exception {
        Thread thread = new Thread(new Task(body));
        if (virtual) {
            Method unstarted = Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class);
            thread = (Thread) unstarted.invoke(Thread.class.getMethod("ofVirtual").invoke(null), new Task(body));
        }
        thread.setName(name);
        return thread;
    }

    static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) LockSupport.parkNanos(200_000);
    }

    /** Starts a thread, and waits until its state has these bits. */
    static Thread start(String name, int bits, Body body) throws Exception {
        Thread thread = make(name, body);
        thread.start();
        await(() -> (state(thread) & bits) == bits);
        return thread;
    }

    static void finish(Thread... threads) throws Exception {
        done = true;
        for (Thread thread : threads) LockSupport.unpark(thread);
        for (Thread thread : threads) thread.join();
        done = false;
    }

    static String hex(Thread thread) {
        int state = state(thread);
        // HotSpot 21 calls each suspended virtual thread runnable too.
        return Integer.toHexString(RELEASE == 21 && virtual && !BOUND && (state & SUSPENDED) != 0 ? state | 4 : state);
    }

    static void park() {
        while (!done) LockSupport.park();
    }

    static void enter(Object monitor) {
        synchronized (monitor) {
            counter++;
        }
    }

    static void waitOn(Object monitor, long millis) throws Exception {
        synchronized (monitor) {
            monitor.wait(millis);
            counter++;
        }
    }

    static void showStates(String what, Thread thread) {
        say(what, hex(thread), suspend(thread), hex(thread), suspend(thread), resume(thread), resume(thread));
    }

    static void states() throws Exception {
        Object monitor = new Object();
        showStates("new", make("new", Threads::park));
        Thread thread = start("parked", WAITING, Threads::park);
        showStates("parked", thread);
        finish(thread);
        showStates("ended", thread);
        for (Body body : new Body[] {() -> Thread.sleep(999_999), () -> waitOn(monitor, 0), () -> waitOn(monitor, 999_999)}) {
            showStates("waiting", thread = start("waiting", WAITING, body));
            thread.interrupt();
            thread.join();
        }
        synchronized (monitor) {
            showStates("blocked", thread = start("blocked", BLOCKED, () -> enter(monitor)));
        }
        thread.join();
        thread = start("self", SUSPENDED, () -> say("self", hex(null), suspend(null), interrupt(Thread.currentThread()), hex(null)));
        say("resumed");
        resume(thread);
        thread.join();
    }

    static void heldInNative() throws Exception {
        setGate(0);
        Thread thread = start("native", 0, Threads::passGate);
        await(() -> gate() == 1);
        say("native", hex(thread), suspend(thread), hex(thread));
        if (virtual && !BOUND) {
            Thread carrier = partner(thread, true);
            say("carrier", partner(carrier, false) == thread, trace(carrier, 0, 2), (state(carrier) & SUSPENDED) == 0);
        }
        setGate(2);
        await(() -> gate() >= 3);
        Thread.sleep(20);
        say("gate", gate(), resume(thread));
        thread.join();
        say("gate", gate());
    }

    /** The thread passes through the VM in several ways, and must not count once more after any of them. */
    static void exactness() throws Exception {
        Object monitor = new Object();
        Thread thread = start("busy", 0, () -> {
            while (!done) {
                Thread.yield();
                counter++;
                kept = new byte[20_000];
                counter++;
                LockSupport.parkNanos(1);
                counter++;
                synchronized (monitor) {
                    counter++;
                }
            }
        });
        int still = 0;
        for (int round = 0; round < 40; round++) {
            long before = counter;
            await(() -> counter != before);
            int error = suspend(thread);
            long seen = counter;
            LockSupport.parkNanos(1_000_000);
            if (error == 0 && counter == seen) still++;
            resume(thread);
        }
        finish(thread);
        say("stood still", still);
    }

    /** A suspended thread neither takes the monitor nor keeps those behind it from it. */
    static void turns(boolean isNotified) throws Exception {
        Object monitor = new Object();
        Thread first = isNotified ? start("first", WAITING, () -> waitOn(monitor, 0)) : null, second;
        counter = 0;
        synchronized (monitor) {
            if (isNotified) monitor.notify();
            else first = start("first", BLOCKED, () -> enter(monitor));
            second = start("second", BLOCKED, () -> enter(monitor));
            suspend(first);
        }
        second.join();
        enter(monitor);
        say("entries", counter, resume(first));
        first.join();
        say("entries", counter);
    }

    /** Each of these hangs or fails in the agent if it goes wrong. */
    static void virtualCorners() throws Exception {
        Object monitor = new Object();
        Thread thread;
        watch(monitor);
        synchronized (monitor) {
            thread = start("pinning", BLOCKED, () -> enter(monitor));
            Thread.sleep(20);
            if (partner(thread, true) == null) say("it has left its carrier");
        }
        thread.join();
        thread = make("spared", () -> counter++);
        changeVirtual(true, thread);
        resume(thread);
        thread.start();
        thread.join();
        changeVirtual(false);
    }

    static void signals() throws Exception {
        Thread thread = start("sleeper", WAITING, () -> Thread.sleep(999_999));
        int error = interrupt(thread);
        thread.join();
        say("interrupted", error, interrupt(thread));
        counter = 0;
        thread = start("spinner", 0, () -> {
            while (!done) counter++;
        });
        await(() -> counter > 0);
        if (virtual) say("running", stop(thread, new IllegalStateException()));
        say("stopped", suspend(thread), stop(thread, new IllegalStateException()));
        resume(thread);
        thread.join();
        thread = start("parked", WAITING, Threads::park);
        say("lists", changeList(true, thread, "no thread", thread, make("new", Threads::park)), changeList(false, thread, thread));
        if (virtual && !BOUND) say("unmounted", suspend(thread), stop(thread, new Error()), resume(thread));
        finish(thread);
    }

    static void attributes() throws Exception {
        Thread thread = make("n\u00e4me", () -> {
            park();
            say("own", stored(null), cpuTime(null) > 0);
        });
        say(info(thread).replace('\u00e4', 'a'), listings(thread), store(thread, 1));
        thread.start();
        await(() -> (state(thread) & WAITING) != 0);
        say(listings(thread), stored(thread), store(thread, 5), stored(thread), stored(null), Math.min(cpuTime(thread), 1));
        finish(thread);
        say(info(thread).replace('\u00e4', 'a'), listings(thread), stored(thread));
    }

    static void nest(int depth) {
        if (depth > 0) nest(depth - 1);
        else park();
    }

    static void stacks() throws Exception {
        Thread thread = start("nested", WAITING, () -> nest(2));
        String whole = trace(thread, 0, 64);
        say(whole, otherTraces(thread).equals(whole + "|31|" + whole));
        int depth = whole.split(" ").length - 1;
        // HotSpot crashes on some of these in a virtual thread.
        if (!virtual) {
            for (int start : new int[] {2, -2, depth - 1, depth, -depth, -depth - 1}) say(trace(thread, start, 2));
        }
        finish(thread);
        say(trace(thread, 0, 2));
        start("own", 0, () -> say(trace(null, 0, 64))).join();
    }

    static void holdInner(Body body) throws Exception {
        synchronized ("c") {
            synchronized ("a") {
                body.run();
            }
        }
    }

    static void hold(Body body) throws Exception {
        synchronized ("a") {
            synchronized ("b") {
                holdInner(body);
            }
        }
    }

    static void owners() throws Exception {
        start("own", 0, () -> hold(() -> {
            // HotSpot leaves out the monitors that a virtual thread has entered in C.
            if (!virtual) lock("n", true);
            say(monitors(null));
            if (!virtual) lock("n", false);
        })).join();
        Thread waiter = start("waiter", WAITING, () -> hold(() -> waitOn("w", 0))), entrant;
        say(monitors(waiter));
        synchronized ("w") {
            entrant = start("entrant", BLOCKED, () -> enter("w"));
            say(monitors(entrant));
            if (!virtual || RELEASE >= 25) say(usage("w"), usage("a"), usage("free"));
            "w".notify();
            say(monitors(waiter));
        }
        finish(waiter, entrant);
    }

    static int ownedWithLocalLock() {
        synchronized (new Object()) {
            return ownedCount();
        }
    }

    /** An optimiser would drop that lock. */
    static void localLocks() {
        int seen = 0;
        for (int round = 0; round < 2000; round++) seen += ownedWithLocalLock();
        say("local locks", seen);
    }

    static void showEvents(Thread thread) throws Exception {
        thread.join();
        // Whether taking the monitor back after a wait has events of its own is left open.
        say("events", takeEvents().replaceAll("(waited...)( contend)?( enter)?", "$1"));
    }

    static void events() throws Exception {
        Object monitor = new Object();
        Thread thread;
        watch(monitor);
        synchronized (monitor) {
            thread = start("watched", BLOCKED, () -> enter(monitor));
        }
        showEvents(thread);
        showEvents(start("watched", 0, () -> waitOn(monitor, 1)));
        thread = start("watched", WAITING, () -> waitOn(monitor, 0));
        synchronized (monitor) {
            monitor.notify();
        }
        showEvents(thread);
        if (virtual && !BOUND) {
            watchMounts(true);
            showEvents(start("watched", 0, Thread::yield));
            watchMounts(false);
            thread = start("pinned", WAITING, () -> {
                lockRaw(true);
                park();
                lockRaw(false);
            });
            say("pinned by a raw monitor", partner(thread, true) != null);
            finish(thread);
        }
    }

    static void allVirtual() throws Exception {
        Thread spared = start("spared", WAITING, Threads::park), other = start("other", WAITING, Threads::park);
        say(changeVirtual(true, Thread.currentThread()), changeVirtual(true, spared), hex(spared), hex(other));
        counter = 0;
        // HotSpot suspends only those bound threads that have started.
        Thread late = start("late", BOUND ? 0 : SUSPENDED, () -> counter++);
        Thread.sleep(20);
        if (!BOUND) say(counter, partner(other, true));
        say(changeVirtual(false, other, spared), hex(spared), hex(other));
        late.join();
        say(counter, resume(other));
        finish(spared, other);
    }

    static void groupsAndAgents() throws Exception {
        ThreadGroup outer = new ThreadGroup("outer"), inner = new ThreadGroup(outer, "inner");
        Thread member = new Thread(outer, Threads::park, "member"), agent = new Thread(inner, "watched");
        member.start();
        say(children(outer));
        finish(member);
        setGate(0);
        say("agent", runAgent(agent, 11), runAgent(agent, 9), runAgent(agent, 9), agent.isAlive());
        await(() -> gate() == 7);
        say(info(agent), listings(agent), hex(agent), trace(agent, 0, 2), Thread.getAllStackTraces().containsKey(agent));
        setGate(0);
        showEvents(agent);
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "4");
        enableEvents();
        if (args.length > 0 && args[0].equals("polls")) {
            System.out.print(driftOfLocals(Thread.currentThread()));
            return;
        }
        if (args.length > 0) {
            // In these cases HotSpot lets the suspended thread keep the others out.
            turns(true);
            virtual = RELEASE >= 21;
            turns(false);
            turns(true);
            if (virtual) virtualCorners();
            return;
        }
        for (boolean kind : new boolean[] {false, true}) {
            if (kind ? RELEASE < 21 : BOUND) continue;
            say(kind ? "VIRTUAL" : "PLATFORM");
            virtual = kind;
            states();
            heldInNative();
            exactness();
            if (!virtual) turns(false);
            signals();
            attributes();
            stacks();
            owners();
            events();
        }
        if (virtual) allVirtual();
        localLocks();
        groupsAndAgents();
        misuse(Thread.currentThread(), "no thread");
    }
}
