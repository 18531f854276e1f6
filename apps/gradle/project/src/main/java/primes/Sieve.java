package primes;

import java.util.BitSet;

public class Sieve {
    static final int LIMIT = 1000;

    static int countBelow(int limit) {
        BitSet primes = new BitSet();
        primes.set(2, limit);
        for (int prime = 2; prime >= 0; prime = primes.nextSetBit(prime + 1)) {
            for (int multiple = 2 * prime; multiple < limit; multiple += prime) primes.clear(multiple);
        }
        return primes.cardinality();
    }

    public static void main(String[] args) {
        System.out.println("primes below " + LIMIT + ": " + countBelow(LIMIT));
    }
}
