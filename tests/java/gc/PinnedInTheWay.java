// flags: -Xmx256m -XX:+UseSerialGC
// Holes push a large array far down, and a critical section keeps it there. The old space needs the addresses above it.
// no-stress: it fills a large heap
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.zip.Deflater;

public class PinnedInTheWay {
    static final int MB = 1 << 20;

    record Node(Node next, long a, long b, long c, long d, long e, long f) {}

    static byte[] lowArray() {
        List<byte[]> fences = new ArrayList<>(), passing = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            passing.add(new byte[20 * MB - 64]);
            fences.add(new byte[4 * MB - 64]);
        }
        passing.clear();
        System.gc();
        for (int i = 0; i < 8; i++) passing.add(new byte[21 * MB - 64]);
        byte[] last = passing.get(7);
        fences.clear();
        passing.clear();
        return last;
    }

    public static void main(String[] args) throws Exception {
        byte[] input = lowArray(), output = new byte[16 << 10];
        Random random = new Random(1);
        for (int i = 0; i < MB; i++) input[i] = (byte) random.nextInt(4);
        CountDownLatch started = new CountDownLatch(1);
        Thread packer = new Thread(() -> {
            for (Deflater deflater = new Deflater(); ; deflater.reset()) {
                deflater.setInput(input, 0, MB);
                while (deflater.deflate(output) > 0) started.countDown();
            }
        });
        packer.setDaemon(true);
        packer.start();
        started.await();
        Node list = null;
        int count = 0;
        for (; count < 200 * MB / 64; count++) list = new Node(list, 0, 0, 0, 0, 0, 0);
        System.out.println(count + " " + (list.next != null));
    }
}
