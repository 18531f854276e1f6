// BigInteger's inner loops, with odd and even counts of words and with carries that run all the way.

import java.math.BigInteger;
import java.util.Random;

public class BigNumbers {
    static final Random random = new Random(3);

    static BigInteger number(int bits) {
        BigInteger top = BigInteger.ONE.shiftLeft(bits - 1);
        return switch (random.nextInt(5)) {
            case 0 -> top;
            case 1 -> top.shiftLeft(1).subtract(BigInteger.ONE);
            default -> new BigInteger(bits, random).or(top);
        };
    }

    public static void main(String[] args) {
        int[] sizes = {1, 32, 33, 64, 65, 96, 128, 160, 511, 672, 1024, 2528, 2600, 4064, 9000};
        for (int left : sizes) {
            long sum = 0;
            for (int right : sizes) {
                for (int round = 0; round < 4; round++) {
                    BigInteger a = number(left), b = round == 3 ? number(right).negate() : number(right);
                    BigInteger product = a.multiply(b), exponent = number(1 + random.nextInt(24));
                    int shift = random.nextInt(100);
                    BigInteger[] results = {
                        a.add(b), a.subtract(b), product, a.multiply(a), a.divide(b), a.remainder(b),
                        product.subtract(BigInteger.ONE).divide(a), a.shiftLeft(shift), b.shiftRight(shift),
                        a.modPow(exponent, b.abs().setBit(0)), round == 0 ? a.modPow(exponent, b) : a.pow(3),
                    };
                    for (BigInteger result : results) sum = sum * 1_000_003 + result.hashCode();
                }
            }
            System.out.println(left + " " + sum);
        }
        System.out.println(new BigInteger("1234567890".repeat(30)).pow(2).sqrt());
    }
}
