// System properties, and parts of the class library that most programs lean on.
// flags: -Dcustom=a=b -ea:Everyday
import java.math.*;
import java.security.*;
import java.time.*;
import java.util.*;

public class Everyday {
    public static void main(String[] args) throws Exception {
        for (String key : "custom java.version java.class.version java.home java.vm.specification.version os.name file.encoding sun.jnu.encoding path.separator".split(" ")) {
            System.out.println(key + "=" + System.getProperty(key));
        }
        Runtime runtime = Runtime.getRuntime();
        System.out.println(Runtime.version().feature() + " " + System.getenv("LC_ALL") + " " + (runtime.availableProcessors() > 0) + " " + (runtime.freeMemory() <= runtime.maxMemory()));
        System.out.println(Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 60_000);
        try {
            assert args.length > 0 : "assertions are on";
        } catch (AssertionError e) {
            System.out.println(e + " " + String.class.desiredAssertionStatus());
        }
        System.out.println(BigInteger.valueOf(3).pow(200).modPow(BigInteger.valueOf(65537), BigInteger.TWO.pow(127).subtract(BigInteger.ONE)));
        System.out.println(BigDecimal.valueOf(2).sqrt(new MathContext(40)));
        System.out.println(HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest("abc".getBytes())));
        System.out.println(Base64.getEncoder().encodeToString("汉字".getBytes("GBK")));
        System.out.println("2024-02-29, 1999-12-31".replaceAll("(\\d+)-(\\d+)-(?<day>\\d+)", "${day}.$2.$1"));
        System.out.println(LocalDate.of(2024, 3, 31).atStartOfDay(ZoneId.of("Europe/Paris")).plusHours(5));
        System.out.println(AccessController.doPrivileged((PrivilegedAction<String>) () -> "privileged"));
    }
}
