// A one-place buffer between producers and consumers, and strict turns taken with notify.
public class WaitNotify {
    Integer item;
    long consumed;
    int turn;

    synchronized void put(int value) throws InterruptedException {
        while (item != null) wait();
        item = value;
        notifyAll();
    }

    synchronized void take() throws InterruptedException {
        // Waiting gives up both holds on the monitor.
        synchronized (this) {
            while (item == null) wait(60_000);
        }
        consumed += item;
        item = null;
        notifyAll();
    }

    synchronized void play(int side, int round) throws InterruptedException {
        while (turn % 2 != side) wait();
        if (round % 200 == 0) {
            System.gc();
            System.out.println(side + " plays turn " + turn);
        }
        turn++;
        notify();
    }

    interface Step { void run(int round) throws InterruptedException; }

    static void together(Step... steps) throws InterruptedException {
        java.util.List<Thread> threads = new java.util.ArrayList<>();
        for (Step step : steps) {
            threads.add(new Thread(() -> {
                try {
                    for (int round = 0; round < 500; round++) step.run(round);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) thread.join();
    }

    public static void main(String[] args) throws Exception {
        WaitNotify shared = new WaitNotify();
        together(shared::put, round -> shared.put(round * 1000), round -> shared.take(), round -> shared.take());
        System.out.println(shared.consumed);
        together(round -> shared.play(0, round), round -> shared.play(1, round));
    }
}
