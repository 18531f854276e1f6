// flags: -Xmx32m
// zlib works in critical sections, on arrays of every age, while other threads collect.
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.*;

public class PackWhileCollecting {
    static Object garbage;

    static boolean roundTrips(int seed) throws DataFormatException {
        Random random = new Random(seed);
        byte[] lasting = new byte[200_000];
        Deflater deflater = new Deflater();
        Inflater inflater = new Inflater();
        for (int round = 0; round < 12; round++) {
            byte[] input = new byte[1 + random.nextInt(100_000)], output = new byte[input.length];
            for (int i = 0; i < input.length; i += 2) input[i] = (byte) random.nextInt(8);
            deflater.reset();
            deflater.setInput(input);
            deflater.finish();
            inflater.reset();
            inflater.setInput(lasting, 0, deflater.deflate(lasting));
            if (inflater.inflate(output) != input.length || !Arrays.equals(input, output)) return false;
        }
        return true;
    }

    public static void main(String[] args) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        List<Future<Boolean>> results = new ArrayList<>();
        for (int seed : new int[] {1, 2, 3, 4}) results.add(pool.submit(() -> roundTrips(seed)));
        pool.shutdown();
        for (int round = 0; !pool.awaitTermination(1, TimeUnit.MILLISECONDS); round++) {
            for (int i = 0; i < 200; i++) garbage = new byte[10_000];
            if (round % 20 == 0) System.gc();
        }
        for (Future<Boolean> result : results) System.out.println(result.get());
    }
}
