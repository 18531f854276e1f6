// scale for -Xint: 0.006
import java.io.*;
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.zip.CRC32;

/** Binary messages through heap and direct ByteBuffers, data streams, Base64 and a checksum. */
public class Buffers {
    record Trade(long time, int quantity, double price, short venue, String symbol) {}

    static final String[] SYMBOLS = {"ABC", "WXYZ", "LONGER.NAME", "Ö1"};

    static void putVariable(ByteBuffer buffer, int value) {
        for (; value >= 0x80; value >>>= 7) buffer.put((byte) (value | 0x80));
        buffer.put((byte) value);
    }

    static int getVariable(ByteBuffer buffer) {
        int value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = buffer.get();
            value |= (next & 0x7f) << shift;
            if (next >= 0) return value;
        }
    }

    static long throughBuffer(List<Trade> trades, ByteBuffer buffer) {
        buffer.clear();
        for (Trade trade : trades) {
            byte[] symbol = trade.symbol.getBytes(StandardCharsets.UTF_8);
            putVariable(buffer.putLong(trade.time), trade.quantity);
            buffer.putDouble(trade.price).putShort(trade.venue).put((byte) symbol.length).put(symbol);
        }
        buffer.flip();
        CRC32 crc = new CRC32();
        crc.update(buffer.duplicate());
        long checksum = crc.getValue();
        IntBuffer words = buffer.asIntBuffer();
        for (int i = 0; i < words.limit(); i++) checksum += words.get(i);
        while (buffer.hasRemaining()) {
            checksum += buffer.getLong() + getVariable(buffer) + (long) buffer.getDouble() + buffer.getShort();
            byte[] symbol = new byte[buffer.get()];
            buffer.get(symbol);
            checksum += new String(symbol, StandardCharsets.UTF_8).length();
        }
        return checksum;
    }

    static long throughStreams(List<Trade> trades) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(bytes))) {
            for (Trade trade : trades) {
                out.writeLong(trade.time);
                out.writeInt(trade.quantity);
                out.writeUTF(trade.symbol);
            }
        }
        String text = Base64.getEncoder().encodeToString(bytes.toByteArray());
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(text)));
        long checksum = text.length();
        while (in.available() > 0) checksum += in.readLong() + in.readInt() + in.readUTF().length();
        return checksum;
    }

    public static void main(String[] args) throws IOException {
        double rounds = 3500 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        List<Trade> trades = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            trades.add(new Trade(random.nextLong(), random.nextInt(1 << i % 24), random.nextInt(10_000) / 8.0, (short) i, SYMBOLS[i % 4]));
        }
        ByteBuffer heap = ByteBuffer.allocate(1 << 16), direct = ByteBuffer.allocateDirect(1 << 16).order(ByteOrder.LITTLE_ENDIAN);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            Collections.swap(trades, round % 1000, random.nextInt(1000));
            checksum = checksum * 31 + throughBuffer(trades, heap) + throughBuffer(trades, direct) + throughStreams(trades.subList(0, 300));
        }
        System.out.println(checksum);
    }
}
