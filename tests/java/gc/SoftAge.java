// flags: -Xmx64m -XX:SoftRefLRUPolicyMSPerMB=0
// With no time to live, a soft reference lasts only while it is used between every two collections.
// no-stress: further collections would clear the reference that is in use
import java.lang.ref.SoftReference;

public class SoftAge {
    public static void main(String[] args) throws Exception {
        Object strong = new Object();
        SoftReference<Object> idle = new SoftReference<>(new Object()), held = new SoftReference<>(strong);
        SoftReference<Object> used = new SoftReference<>(new Object()) {};
        for (int round = 0; round < 4; round++) {
            Thread.sleep(5);
            used.get();
            System.gc();
        }
        System.out.println(idle.refersTo(null) + " " + used.refersTo(null) + " " + held.refersTo(strong));
    }
}
