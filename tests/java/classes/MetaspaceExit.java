// flags: -XX:MaxMetaspaceSize=8m -XX:+ExitOnOutOfMemoryError
// exit: 3
// no-stress: it defines thousands of classes
import java.util.*;

public class MetaspaceExit extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = MetaspaceExit.class.getResourceAsStream("MetaspaceExit.class").readAllBytes();
        List<Object> kept = new ArrayList<>();
        while (kept.size() < 100_000) kept.add(new MetaspaceExit().defineClass(null, bytes, 0, bytes.length));
    }
}
