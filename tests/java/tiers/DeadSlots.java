// A `long` that covers a dead reference's slot, while a copy of that reference lives on.
// flags: -Xmx16m
public class DeadSlots {
    int value = 7;
    static Object kept;

    static int covered(DeadSlots live, long seed) {
        {
            int first = 0;
            DeadSlots copy = live;
        }
        long both = seed;
        int before = live.value;
        kept = new int[500];
        live.value++;
        return live.value - before;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 50_000; i++) {
            DeadSlots object = new DeadSlots();
            sum += covered(object, i) + object.value;
        }
        System.out.println(sum);
    }
}
