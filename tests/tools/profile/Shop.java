import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Prices orders, with habits that cost time. docs/profile.md shows its profile. */
public class Shop {
    record Order(String customer, String quantity, int cents, Discount discount) {}

    interface Discount {
        int apply(int cents);
    }

    record None() implements Discount { public int apply(int cents) { return cents; } }
    record Member() implements Discount { public int apply(int cents) { return cents * 95 / 100; } }
    record Staff() implements Discount { public int apply(int cents) { return cents * 70 / 100; } }
    record Coupon() implements Discount { public int apply(int cents) { return Math.max(cents - 500, 0); } }
    record Bulk() implements Discount { public int apply(int cents) { return cents - cents / 8; } }
    record Sale() implements Discount { public int apply(int cents) { return cents / 2; } }
    record Trial() implements Discount { public int apply(int cents) { return Math.min(cents, 100); } }

    static long total(List<Order> orders) {
        long sum = 0;
        for (Order order : orders) sum += order.discount().apply(order.cents());
        return sum;
    }

    static int quantity(Order order) {
        try {
            return Integer.parseInt(order.quantity());
        } catch (NumberFormatException e) {
            return 1;
        }
    }

    static Map<String, Integer> itemsByCustomer(List<Order> orders) {
        Map<String, Integer> items = new HashMap<>();
        for (Order order : orders) items.merge(order.customer(), quantity(order), Integer::sum);
        return items;
    }

    public static void main(String[] arguments) {
        Discount[] discounts = {new None(), new Member(), new Staff(), new Coupon(), new Bulk(), new Sale(), new Trial()};
        List<Order> orders = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            String quantity = i % 40 == 0 ? "some" : String.valueOf(i % 12);
            orders.add(new Order("customer " + i % 300, quantity, 100 + i, discounts[i * i % 97 % discounts.length]));
        }
        int days = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 50;
        long cents = 0, customers = 0;
        for (int day = 0; day < days; day++) {
            for (int till = 0; till < 60; till++) cents += total(orders);
            customers += itemsByCustomer(orders).size();
        }
        System.out.println(cents + " cents from " + customers + " customers");
    }
}
