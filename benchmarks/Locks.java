// scale for -Xint: 0.03
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

/** Monitors, locks and atomics, on one thread and then on two: transfers between accounts. */
public class Locks {
    static class Account {
        private long balance;

        synchronized void add(long amount) { balance += amount; }

        synchronized long balance() { return balance; }
    }

    static final Account[] accounts = new Account[64];
    static final AtomicLong transfers = new AtomicLong();
    static final ReentrantLock auditLock = new ReentrantLock();
    static long audited;

    static void transfer(int count) {
        for (int i = 0; i < count; i++) {
            Account from = accounts[i % 31], to = accounts[31 + i % 33];
            synchronized (from) {
                from.add(-i);
                to.add(i);
            }
            if (i % 4 == 0) transfers.incrementAndGet();
            if (i % 16 == 0) {
                auditLock.lock();
                try {
                    audited += i;
                } finally {
                    auditLock.unlock();
                }
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        double rounds = 850 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        java.util.Arrays.setAll(accounts, i -> new Account());
        for (int round = 0; round < rounds; round++) transfer(100_000);
        Runnable contender = () -> {
            for (int round = 0; round < rounds; round++) transfer(5000);
        };
        Thread other = new Thread(contender);
        other.start();
        contender.run();
        other.join();
        long checksum = transfers.get() + audited;
        for (Account account : accounts) checksum = checksum * 31 + account.balance();
        System.out.println(checksum);
    }
}
