package till;

/** Final, and with a static method, so that mocking it takes retransformation. */
public final class Prices {
    public int of(String item) {
        return item.length() * 100;
    }

    public static int taxPercent() {
        return 20;
    }
}
