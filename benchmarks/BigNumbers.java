// scale for -Xint: 0.02
import java.math.*;
import java.util.Random;

/** BigInteger and BigDecimal: digits of e, modular powers, factorials and the repayment of loans. */
public class BigNumbers {
    static String digitsOfE(int count) {
        BigInteger sum = BigInteger.ZERO, term = BigInteger.TEN.pow(count);
        for (int n = 1; term.signum() > 0; n++) {
            sum = sum.add(term);
            term = term.divide(BigInteger.valueOf(n));
        }
        return sum.toString();
    }

    static BigInteger product(int from, int to) {
        int middle = (from + to) / 2;
        return from == to ? BigInteger.valueOf(from) : product(from, middle).multiply(product(middle + 1, to));
    }

    static BigDecimal interestPaid(BigDecimal balance, BigDecimal yearlyRate, int months) {
        BigDecimal rate = yearlyRate.divide(BigDecimal.valueOf(12), MathContext.DECIMAL64);
        BigDecimal growth = rate.add(BigDecimal.ONE).pow(months, MathContext.DECIMAL128);
        BigDecimal payment = balance.multiply(rate).multiply(growth).divide(growth.subtract(BigDecimal.ONE), 2, RoundingMode.UP);
        BigDecimal paid = BigDecimal.ZERO;
        while (balance.compareTo(BigDecimal.ZERO) > 0) {
            BigDecimal interest = balance.multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
            paid = paid.add(interest);
            balance = balance.add(interest).subtract(payment);
        }
        return paid;
    }

    public static void main(String[] args) {
        double rounds = 550 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            BigInteger modulus = new BigInteger(768, random).setBit(0);
            BigInteger power = new BigInteger(760, random).modPow(new BigInteger(256, random), modulus);
            checksum = checksum * 31 + power.gcd(modulus).bitLength() + power.hashCode();
            checksum += digitsOfE(1000 + round % 100).hashCode() + product(1, 2000 + round % 100).bitCount();
            for (int loan = 0; loan < 10; loan++) {
                BigDecimal amount = new BigDecimal(50_000 + random.nextInt(400_000) + ".50");
                checksum += interestPaid(amount, BigDecimal.valueOf(100 + random.nextInt(700), 4), 360).toPlainString().hashCode();
            }
        }
        System.out.println(checksum);
    }
}
