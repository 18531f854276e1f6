// Calls that fold to nothing add no node to a graph. Inlining all two million of them would take hundreds of megabytes.
// no-stress: it measures the process
import java.nio.file.Files;
import java.nio.file.Path;

public class EmptyCallTree {
    static final boolean DEBUG = Boolean.getBoolean("debug");

    static void f0() { if (DEBUG) System.out.println("debug"); }
    static void f1() { f0(); f0(); f0(); }
    static void f2() { f1(); f1(); f1(); }
    static void f3() { f2(); f2(); f2(); }
    static void f4() { f3(); f3(); f3(); }
    static void f5() { f4(); f4(); f4(); }
    static void f6() { f5(); f5(); f5(); }
    static void f7() { f6(); f6(); f6(); }
    static void f8() { f7(); f7(); f7(); }
    static void f9() { f8(); f8(); f8(); }
    static void f10() { f9(); f9(); f9(); }
    static void f11() { f10(); f10(); f10(); }
    static void f12() { f11(); f11(); f11(); }
    static void f13() { f12(); f12(); f12(); }

    static long peakKilobytes() throws Exception {
        String peak = Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmHWM")).findFirst().orElseThrow();
        return Long.parseLong(peak.replaceAll("\\D", ""));
    }

    public static void main(String[] args) throws Exception {
        long before = peakKilobytes(), sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += i;
            if (i % 100 == 99 && i < 1500) f13();
        }
        System.out.println(sum + ", small: " + (peakKilobytes() - before < 80_000));
    }
}
