// Old objects come to point at young ones by every kind of store, while garbage forces collections.
// flags: -Xmx32m
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;

public class Churn {
    static class Cell implements Cloneable {
        long before = -1;
        Cell next;
        final int value;
        Cell(int value) { this.value = value; }
    }

    static Cell root;
    static Object garbage;

    static long sum(Cell[] cells) {
        long sum = 0;
        for (Cell cell : cells) for (; cell != null; cell = cell.next) sum = sum * 31 + cell.value + cell.before;
        return sum;
    }

    public static void main(String[] args) throws Exception {
        int size = 2000;
        Cell[] holders = new Cell[size], stored = new Cell[size], copied = new Cell[size];
        Arrays.setAll(holders, Cell::new);
        AtomicReferenceArray<Cell> atomic = new AtomicReferenceArray<>(size);
        var next = Cell.class.getDeclaredField("next");
        System.gc();
        for (int round = 0; round < 8; round++) {
            for (int i = 0; i < 5000; i++) {
                int value = round * 5000 + i, at = value * 7 % size;
                switch (value % 11) {
                    case 0 -> holders[at].next = new Cell(value);
                    case 1 -> stored[at] = new Cell(value);
                    case 2 -> System.arraycopy(new Cell[] {new Cell(value), new Cell(-value)}, 0, copied, at / 2, 2);
                    case 3 -> atomic.compareAndSet(at, atomic.get(at), new Cell(value));
                    case 4 -> next.set(holders[at], new Cell(value));
                    case 5 -> { Cell cell = new Cell(value); cell.next = root; root = cell; }
                    default -> {}
                }
                garbage = new long[value % 1000];
            }
            Cell[] snapshot = new Cell[size];
            Arrays.setAll(snapshot, atomic::get);
            System.out.println(sum(holders) + " " + sum(stored.clone()) + " " + sum(copied) + " " + sum(snapshot) + " " + sum(new Cell[] {root}));
            if (round == 4) System.gc();
        }
    }
}
