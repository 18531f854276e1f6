// scale for -Xint: 0.05
import java.util.Arrays;
import java.util.Random;

/** Loops over primitive arrays: two sorts, binary search and a sieve. */
public class Sorting {
    static void mergeSort(int[] values, int[] spare, int from, int to) {
        if (to - from < 2) return;
        int middle = (from + to) >>> 1;
        mergeSort(values, spare, from, middle);
        mergeSort(values, spare, middle, to);
        System.arraycopy(values, from, spare, from, to - from);
        for (int out = from, left = from, right = middle; out < to; out++) {
            boolean takeLeft = right == to || left < middle && spare[left] <= spare[right];
            values[out] = takeLeft ? spare[left++] : spare[right++];
        }
    }

    static int countPrimes(int limit) {
        boolean[] composite = new boolean[limit];
        int count = 0;
        for (int n = 2; n < limit; n++) {
            if (composite[n]) continue;
            count++;
            for (int multiple = 2 * n; multiple < limit; multiple += n) composite[multiple] = true;
        }
        return count;
    }

    public static void main(String[] args) {
        double rounds = 135 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            int[] values = new int[50_000];
            for (int i = 0; i < values.length; i++) values[i] = random.nextInt(1_000_000);
            int[] copy = values.clone();
            mergeSort(values, new int[values.length], 0, values.length);
            Arrays.sort(copy);
            for (int key = 0; key < 1_000_000; key += 100) checksum += Arrays.binarySearch(copy, key);
            checksum += Arrays.hashCode(values) + countPrimes(500_000);
        }
        System.out.println(checksum);
    }
}
