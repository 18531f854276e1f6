import com.sun.net.httpserver.*;
import java.io.File;
import java.net.*;
import java.net.http.*;
import java.security.KeyStore;
import java.util.Random;
import java.util.concurrent.CompletionException;
import java.util.zip.CRC32;
import javax.net.ssl.*;

public class Secure {
    static final char[] PASSWORD = "loopback".toCharArray();

    public static void main(String[] args) throws Exception {
        var store = KeyStore.getInstance(new File(args[0]), PASSWORD);
        var keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, PASSWORD);
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        var context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);

        var server = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(context));
        server.createContext("/", exchange -> {
            try (exchange) {
                byte[] body = exchange.getRequestBody().readAllBytes();
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        try {
            var address = URI.create("https://127.0.0.1:" + server.getAddress().getPort());
            for (String suite : new String[] {
                "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"
            }) {
                var parameters = new SSLParameters(new String[] {suite});
                echo(HttpClient.newBuilder().sslContext(context).sslParameters(parameters).build(), address);
            }
            try {
                echo(HttpClient.newHttpClient(), address);
            } catch (CompletionException e) {
                System.out.println("without the certificate: " + e.getCause().getClass());
            }
        } finally {
            server.stop(0);
        }
    }

    static void echo(HttpClient client, URI address) {
        var checksum = new CRC32();
        SSLSession session = null;
        for (int i = 1; i <= 40; i++) {
            byte[] body = new byte[i * 1000];
            new Random(i).nextBytes(body);
            var request = HttpRequest.newBuilder(address).POST(HttpRequest.BodyPublishers.ofByteArray(body)).build();
            var response = client.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray()).join();
            checksum.update(response.body());
            session = response.sslSession().orElseThrow();
        }
        System.out.println(session.getProtocol() + " " + session.getCipherSuite() + " " + checksum.getValue());
    }
}
