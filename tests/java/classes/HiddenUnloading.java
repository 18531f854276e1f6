// flags: -Xmx6m
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;

/** A nestmate keeps its hidden host loaded, and dead hidden classes make room for new ones. */
public class HiddenUnloading {
    /** A class with the static long fields f0, f1 and so on. */
    static byte[] withFields(int count) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        out.writeInt(61);
        out.writeShort(6 + count);
        for (String text : new String[] {"Wide", "java/lang/Object", "J"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int i = 0; i < count; i++) {
            out.writeByte(1);
            out.writeUTF("f" + i);
        }
        for (int word : new int[] {0x21, 4, 5, 0, count}) out.writeShort(word);
        for (int i = 0; i < count; i++) {
            for (int word : new int[] {9, 6 + i, 3, 0}) out.writeShort(word);
        }
        out.writeInt(0);
        return bytes.toByteArray();
    }

    static Class<?> nestmateOfHidden() throws Exception {
        Lookup host = MethodHandles.lookup().defineHiddenClass(withFields(1), true);
        host.lookupClass().getField("f0").setLong(null, 9);
        return host.defineHiddenClass(withFields(0), true, Lookup.ClassOption.NESTMATE).lookupClass();
    }

    public static void main(String[] args) throws Exception {
        Class<?> nestmate = nestmateOfHidden();
        System.gc();
        System.out.println(nestmate.getNestHost().getField("f0").getLong(null));

        // Their static fields add up to more than the heap.
        byte[] wide = withFields(1000);
        for (int i = 0; i < 900; i++) MethodHandles.lookup().defineHiddenClass(wide, true);
        System.out.println("done");
    }
}
