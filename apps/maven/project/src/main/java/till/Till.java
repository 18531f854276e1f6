package till;

import java.util.List;

public record Till(Prices prices) {
    public int total(List<String> items) {
        if (items.isEmpty()) throw new IllegalArgumentException("nothing to pay for");
        int net = items.stream().mapToInt(prices::of).sum();
        if (net > 100_000) net -= net / 10;
        return net + net * Prices.taxPercent() / 100;
    }
}
