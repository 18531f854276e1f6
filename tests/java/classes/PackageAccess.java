// flags: -Djava.security.manager=allow
// release: 17 to 21 (later ones have no security manager)

import java.security.Permission;

/** A security manager decides which packages a class may name. */
@SuppressWarnings("removal")
public class PackageAccess {
    static class Sub extends java.util.zip.Adler32 {}

    static void attempt(String what, java.util.concurrent.Callable<Object> action) throws Exception {
        try {
            action.call();
            System.out.println(what + " is allowed");
        } catch (SecurityException e) {
            System.out.println(what + ": " + e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        System.setSecurityManager(new SecurityManager() {
            @Override
            public void checkPermission(Permission permission) {}

            @Override
            public void checkPackageAccess(String name) {
                if (name.equals("java.util.zip")) throw new SecurityException(name);
            }
        });
        attempt("new", () -> new java.util.zip.CRC32());
        attempt("array", () -> new java.util.zip.Deflater[1][1]);
        attempt("superclass", () -> new Sub());
        attempt("by name", () -> Class.forName("java.util.zip.Inflater"));
        attempt("another package", () -> new java.util.BitSet());
        attempt("primitives", () -> new int[1][1]);
    }
}
