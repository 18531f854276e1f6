// Large arrays come zeroed, are reclaimed and hold young objects, and a long list does not overflow the marker.
// flags: -Xmx96m
public class LargeShapes {
    record Link(Link next, int value) {}

    public static void main(String[] args) {
        Link list = null;
        for (int i = 0; i < 400_000; i++) list = new Link(list, i);
        Object[] table = new Object[1 << 20];
        long dirty = 0;
        for (int round = 0; round < 60; round++) {
            byte[] block = new byte[(1 + round % 9 << 20) + round];
            for (int i = 0; i < block.length; i += 4096) dirty += block[i]++;
            dirty += block[block.length - 1] > 1 ? 1 : 0;
            for (int i = round; i < table.length; i += 9973) table[i] = new int[] {i};
            table[table.length - 1] = new int[] {round};
        }
        System.gc();
        long sum = 0;
        for (Object entry : table) if (entry != null) sum += ((int[]) entry)[0];
        System.out.println(dirty + " " + sum);
        for (sum = 0; list != null; list = list.next) sum += list.value;
        System.out.println(sum);
    }
}
