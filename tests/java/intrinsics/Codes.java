// Checksums, Base64, digests and ciphers, fed in uneven pieces.

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class Codes {
    static final Random random = new Random(4);
    static final int[] LENGTHS = {0, 1, 2, 3, 15, 16, 17, 63, 64, 65, 127, 128, 144, 300, 1024, 6000};
    static long sum;

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    static void note(byte[] bytes) {
        for (byte b : bytes) sum = sum * 1_000_003 + b;
    }

    public static void main(String[] args) throws Exception {
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            for (int length : LENGTHS) {
                checksum.update(length);
                checksum.update(bytes(length + 3), 3, length);
                checksum.update(ByteBuffer.allocateDirect(length + 1).put(bytes(length + 1)).position(1));
            }
            System.out.println(checksum.getValue());
        }
        for (String name : "MD5 SHA-1 SHA-224 SHA-256 SHA-384 SHA-512 SHA3-224 SHA3-512".split(" ")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            for (int length : LENGTHS) {
                digest.update(bytes(length + 1), 1, length);
                note(((MessageDigest) digest.clone()).digest());
            }
            note(digest.digest());
            System.out.println(name + " " + sum);
        }
        base64(Base64.getEncoder(), Base64.getDecoder());
        base64(Base64.getUrlEncoder().withoutPadding(), Base64.getUrlDecoder());
        base64(Base64.getMimeEncoder(), Base64.getMimeDecoder());
        for (String mode : "ECB/PKCS5Padding CBC/PKCS5Padding CTR/NoPadding CFB/NoPadding GCM/NoPadding".split(" ")) {
            for (int key = 16; key <= 32; key += 8) cipher("AES", mode, key);
            if (!mode.startsWith("GCM")) cipher("DESede", mode, 24);
        }
    }

    static void base64(Base64.Encoder encoder, Base64.Decoder decoder) {
        for (int length : LENGTHS) {
            byte[] text = encoder.encode(bytes(length));
            note(text);
            note(decoder.decode(text));
            for (char wrong : "=-/\n\u00e9".toCharArray()) {
                byte[] damaged = text.clone();
                if (length > 0) damaged[random.nextInt(text.length)] = (byte) wrong;
                try {
                    note(decoder.decode(damaged));
                } catch (IllegalArgumentException e) {
                    note(e.getMessage().getBytes());
                }
            }
        }
        System.out.println("Base64 " + sum);
    }

    static void cipher(String name, String mode, int keySize) throws Exception {
        Cipher cipher = Cipher.getInstance(name + "/" + mode);
        for (int length : LENGTHS) {
            var key = new SecretKeySpec(bytes(keySize), name);
            byte[] iv = bytes(cipher.getBlockSize()), data = bytes(length);
            // The counter carries through all of its bytes.
            if (length % 2 == 0) Arrays.fill(iv, (byte) -1);
            var spec = mode.startsWith("ECB") ? null : mode.startsWith("GCM") ? new GCMParameterSpec(128, iv) : new IvParameterSpec(iv);
            for (int direction : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
                cipher.init(direction, key, spec);
                byte[] out = Arrays.copyOf(data, data.length + 32), in = length % 3 == 0 ? out : data;
                int cut = in == out ? 0 : random.nextInt(data.length + 1);
                int done = cipher.update(in, 0, cut, out, 0);
                data = Arrays.copyOf(out, done + cipher.doFinal(in, cut, data.length - cut, out, done));
                note(data);
            }
        }
        System.out.println(name + "/" + mode + " " + sum);
    }
}
