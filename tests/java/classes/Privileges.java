// release: 17 to 21 (later ones have no security manager)
// flags: -Djava.security.manager=allow

import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.Permission;
import java.security.Permissions;
import java.security.Policy;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.function.Consumer;

/** A permission needs every protection domain on the stack, down to the newest doPrivileged. */
@SuppressWarnings("removal")
public class Privileges {
    public static class Guest implements Consumer<Runnable> {
        public void accept(Runnable work) {
            work.run();
        }
    }

    static class Manager extends SecurityManager {
        String callers() {
            return Arrays.toString(getClassContext());
        }
    }

    static void check(String when) {
        try {
            System.getProperty("user.home");
            System.out.println(when + ": allowed");
        } catch (SecurityException e) {
            System.out.println(when + ": " + e.getMessage());
        }
    }

    static PrivilegedAction<Void> checking(String when) {
        return () -> {
            System.gc();
            check(when);
            return null;
        };
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        var none = new ProtectionDomain(null, new Permissions());
        byte[] bytes = Privileges.class.getResourceAsStream("Privileges$Guest.class").readAllBytes();
        Class<?> confined = new ClassLoader() {
            final Class<?> defined = defineClass(null, bytes, 0, bytes.length, none);
        }.defined;
        var guest = (Consumer<Runnable>) confined.getConstructor().newInstance();
        Policy.setPolicy(new Policy() {
            public boolean implies(ProtectionDomain domain, Permission permission) {
                return true;
            }
        });
        var manager = new Manager();
        System.setSecurityManager(manager);

        check("alone");
        guest.accept(() -> check("called by the guest"));
        guest.accept(() -> AccessController.doPrivileged(checking("privileged")));
        AccessController.doPrivileged(checking("in a context"), new AccessControlContext(new ProtectionDomain[] {none}));
        var inheriting = new Thread[1];
        guest.accept(() -> inheriting[0] = new Thread(() -> check("in the guest's thread")));
        inheriting[0].start();
        inheriting[0].join();
        System.out.println(Manager.class.getDeclaredMethod("callers").invoke(manager));
    }
}
