package shop;

import java.net.URI;
import java.net.http.*;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class Shop {
    static final HttpClient CLIENT = HttpClient.newHttpClient();

    public static void main(String[] args) throws Exception {
        try (var context = SpringApplication.run(Shop.class, args)) {
            String items = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/items";
            for (int i = 1; i <= 100; i++) {
                send("POST", items, "{\"name\": \"thé %d\", \"stock\": %d}".formatted(i, i * 37 % 101));
            }
            send("POST", items + "/7/sell?count=20", "");
            send("POST", items + "/7/sell?count=500", "");
            send("POST", items + "/700/sell?count=1", "");
            send("GET", items + "?below=40", "");
            // `cargo xtask soak` sends the further requests, and then closes the input.
            if (Boolean.getBoolean("shop.stays")) {
                System.out.println("serving " + items);
                System.in.read();
            }
        }
    }

    static void send(String method, String address, String body) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(address))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body));
        var response = CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofString());
        System.out.println(response.statusCode() + " " + response.body());
    }
}
