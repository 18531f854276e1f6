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
        java.util.Arrays.setAll(accounts, i -> new Account());
        for (int round = 0; round < 60; round++) transfer(100_000);
        Thread other = new Thread(() -> transfer(1_000_000));
        other.start();
        transfer(1_000_000);
        other.join();
        long checksum = transfers.get() + audited;
        for (Account account : accounts) checksum = checksum * 31 + account.balance();
        System.out.println(checksum);
    }
}
