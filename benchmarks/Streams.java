// scale for -Xint: 0.015
import static java.util.stream.Collectors.*;

import java.util.*;
import java.util.stream.IntStream;

/** Stream pipelines and lambdas: reports over a list of orders. */
public class Streams {
    record Item(String product, int quantity, int price) {
        long total() { return (long) quantity * price; }
    }

    record Order(int customer, List<Item> items) {
        long total() { return items.stream().mapToLong(Item::total).sum(); }
    }

    public static void main(String[] args) {
        double rounds = 1300 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        List<Order> orders = IntStream.range(0, 2000)
            .mapToObj(id -> new Order(random.nextInt(200), IntStream.rangeClosed(0, id % 5)
                .mapToObj(line -> new Item("product" + random.nextInt(50), 1 + line, random.nextInt(1000))).toList()))
            .toList();
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            int floor = round % 100;
            Map<String, Long> sales = orders.stream().flatMap(order -> order.items().stream())
                .filter(item -> item.price() > floor).collect(groupingBy(Item::product, summingLong(Item::total)));
            List<Integer> best = orders.stream().collect(toMap(Order::customer, Order::total, Long::sum)).entrySet().stream()
                .sorted(Map.Entry.<Integer, Long>comparingByValue().reversed()).limit(10).map(Map.Entry::getKey).toList();
            checksum += sales.hashCode() + best.hashCode() + IntStream.range(0, 10_000).filter(n -> n % 3 == 0).map(n -> n * floor).sum();
        }
        System.out.println(checksum);
    }
}
