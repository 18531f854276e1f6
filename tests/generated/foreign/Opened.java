package foreign;

public class Opened extends Base {
    @Override public int hidden(int x) { return x + 200; }
}
