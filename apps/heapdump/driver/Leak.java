import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.*;

public class Leak {
    static class Base {
        final long wide = -1L << 40;
        final boolean flag = true;
    }

    static class Sample extends Base {
        static double ratio = 0.25;
        static Sample first;
        final char letter = 'é';
        final byte tiny = -2;
        final float part = 1.5f;
        final short[] shorts = {1, -2, 3};
        final int[] large = new int[400_000];
        final Object[] others = {null, this, Sample.class};
    }

    static class OnlyLocal {}

    static void fill(OnlyLocal local) {
        List<byte[]> hoard = new ArrayList<>();
        try {
            while (true) hoard.add(new byte[100_000]);
        } catch (OutOfMemoryError e) {
            hoard.clear();
        }
        java.lang.ref.Reference.reachabilityFence(local);
    }

    public static void main(String[] args) throws Exception {
        Sample.first = new Sample();
        Sample.first.large[399_999] = 7;
        fill(new OnlyLocal());
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("asked.hprof", true);
    }
}
