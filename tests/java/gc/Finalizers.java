import java.lang.ref.*;
import java.util.concurrent.*;

/** Finalizers run once and may revive their object; a cleaner waits until it is dead for good. */
@SuppressWarnings({"removal", "deprecation"})
public class Finalizers {
    static final BlockingQueue<String> EVENTS = new LinkedBlockingQueue<>();
    static volatile Object revived;

    static class Reviving implements Cloneable {
        final StringBuilder name = new StringBuilder("reviving");

        @Override
        protected void finalize() {
            revived = this;
            EVENTS.add(name + " on " + Thread.currentThread().getName());
        }
    }

    static class Failing implements Cloneable {
        @Override
        protected void finalize() {
            EVENTS.add("failing");
            throw new IllegalStateException("this is dropped");
        }

        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    static class Unfinished extends Failing {
        Unfinished() {
            throw new IllegalStateException();
        }
    }

    static class Excused extends Failing {
        @Override
        protected void finalize() {}
    }

    static void await() throws InterruptedException {
        String event;
        do System.gc(); while ((event = EVENTS.poll(20, TimeUnit.MILLISECONDS)) == null);
        System.out.println(event);
    }

    static WeakReference<Object> makeReviving(Cleaner cleaner) {
        Object object = new Reviving();
        cleaner.register(object, () -> EVENTS.add("cleaned"));
        return new WeakReference<>(object);
    }

    public static void main(String[] args) throws Exception {
        WeakReference<Object> weak = makeReviving(Cleaner.create());
        await();
        System.gc();
        System.out.println(weak.get() + " " + (revived != null) + " " + EVENTS.poll(20, TimeUnit.MILLISECONDS));
        revived = null;
        await();

        new Excused();
        new Failing().copy();
        try {
            new Unfinished();
        } catch (IllegalStateException e) {
            System.out.println("not constructed");
        }
        for (int i = 0; i < 3; i++) await();
        System.gc();
        System.runFinalization();
        System.out.println(EVENTS);
    }
}
