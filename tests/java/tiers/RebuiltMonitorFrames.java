// A deoptimisation enters the monitor of a virtual object after a newer one. They are still listed as they were nested.
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;

public class RebuiltMonitorFrames {
    static class Removed { int value; }
    static class Shared {}

    static Shared shared = new Shared();
    static Object other = new Object();

    static void printMonitors() {
        long[] ids = {Thread.currentThread().getId()};
        for (MonitorInfo held : ManagementFactory.getThreadMXBean().getThreadInfo(ids, true, false)[0].getLockedMonitors()) {
            System.out.println(held.getClassName() + " in " + held.getLockedStackFrame().getMethodName());
        }
    }

    static int inner(int x) {
        synchronized (shared) {
            synchronized (new Removed()) {
                synchronized (other) {
                    if (x < 0) printMonitors();
                    return x + 1;
                }
            }
        }
    }

    static int outer(int x) {
        Removed removed = new Removed();
        synchronized (removed) {
            synchronized (removed) {
                removed.value = inner(x);
            }
            return removed.value;
        }
    }

    public static void main(String[] args) {
        printMonitors();
        for (int i = 0; i < 50_000; i++) outer(i);
        outer(-1);
    }
}
