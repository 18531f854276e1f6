// Blocking and selectable sockets, talking to themselves on the loopback interface.
import java.io.*;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;

public class Sockets {
    public static void main(String[] args) throws Exception {
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (ServerSocket server = new ServerSocket(0, 1, loopback)) {
            Thread echo = new Thread(() -> {
                try (Socket peer = server.accept()) {
                    peer.getInputStream().transferTo(peer.getOutputStream());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            echo.start();
            try (Socket client = new Socket(loopback, server.getLocalPort())) {
                // The other thread is blocked in native code, which must not hold up a collection.
                System.gc();
                client.getOutputStream().write("回声".getBytes("UTF-8"));
                client.shutdownOutput();
                System.out.println(new String(client.getInputStream().readAllBytes(), "UTF-8"));
            }
            echo.join();
            server.setSoTimeout(10);
            server.accept();
        } catch (SocketTimeoutException e) {
            System.out.println(e);
        }
        try (Selector selector = Selector.open(); ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0));
                SocketChannel client = SocketChannel.open(server.getLocalAddress()); SocketChannel peer = server.accept()) {
            peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            System.out.println(selector.selectNow());
            client.write(ByteBuffer.wrap(new byte[] {42}));
            ByteBuffer buffer = ByteBuffer.allocateDirect(4);
            System.out.println(selector.select() + " " + peer.read(buffer) + " " + buffer.get(0));
            Thread.currentThread().interrupt();
            client.read(buffer);
        } catch (ClosedByInterruptException e) {
            System.out.println(e + " " + Thread.interrupted());
        }
    }
}
