package primes;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class SieveTest {
    @Test
    public void counts() {
        assertEquals(78_498, Sieve.countBelow(1_000_000));
    }

    @Test
    public void runsOnTheVmOfTheDaemon() {
        assertEquals(System.getProperty("daemon.vm"), System.getProperty("java.vm.name"));
    }
}
