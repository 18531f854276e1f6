// Each broken symbolic reference or supertype raises its own error, when it is used and every time.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class LinkageErrors {
    static class Target {
        static final Object FINAL = new Object();
        private static int secret;
        int field;
        static void shared() {}
        private static void hidden() {}
        void own() {}
        native void unbound();
    }

    sealed interface Closed permits Only {}
    record Only() implements Closed {}

    static final String TARGET = "LinkageErrors$Target", OBJECT = "java/lang/Object";
    static int count;

    static ClassWriter begin(String name, String parent, String... interfaces) {
        ClassWriter w = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        w.visit(V17, ACC_PUBLIC | ACC_SUPER, name, null, parent, interfaces);
        return w;
    }

    static void create(MethodVisitor m, String name) {
        m.visitTypeInsn(NEW, name);
        m.visitInsn(DUP);
        m.visitMethodInsn(INVOKESPECIAL, name, "<init>", "()V", false);
    }

    static void use(String title, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter w = begin("User" + count++, OBJECT);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC | ACC_STATIC, "f", "()V", null, null);
        body.accept(m);
        m.visitInsn(RETURN);
        m.visitMaxs(0, 0);
        var f = MethodHandles.lookup().defineClass(w.toByteArray()).getMethod("f");
        System.out.print(title + ":");
        for (int i = 0; i < 2; i++) {
            try {
                f.invoke(null);
                System.out.print(" fine");
            } catch (InvocationTargetException e) {
                System.out.print(" " + e.getCause().getClass().getSimpleName());
            }
        }
        System.out.println();
    }

    static void define(String title, ClassWriter w) throws Exception {
        try {
            System.out.println(title + ": " + MethodHandles.lookup().defineClass(w.toByteArray()));
        } catch (LinkageError e) {
            System.out.println(title + ": " + e.getClass().getSimpleName());
        }
    }

    public static void main(String[] args) throws Exception {
        use("no class", m -> m.visitTypeInsn(NEW, "Absent"));
        use("no class, but null", m -> { m.visitInsn(ACONST_NULL); m.visitTypeInsn(CHECKCAST, "Absent"); });
        use("no field", m -> m.visitFieldInsn(GETSTATIC, TARGET, "absent", "I"));
        use("no method", m -> m.visitMethodInsn(INVOKESTATIC, TARGET, "shared", "()I", false));
        use("field not static", m -> m.visitFieldInsn(GETSTATIC, TARGET, "field", "I"));
        use("method not static", m -> m.visitMethodInsn(INVOKESTATIC, TARGET, "own", "()V", false));
        use("method static", m -> { create(m, TARGET); m.visitMethodInsn(INVOKEVIRTUAL, TARGET, "shared", "()V", false); });
        use("class as interface", m -> { create(m, TARGET); m.visitMethodInsn(INVOKEINTERFACE, TARGET, "own", "()V", true); });
        use("not implemented", m -> { create(m, TARGET); m.visitMethodInsn(INVOKEINTERFACE, "java/lang/Runnable", "run", "()V", true); });
        use("private field", m -> m.visitFieldInsn(GETSTATIC, TARGET, "secret", "I"));
        use("private method", m -> m.visitMethodInsn(INVOKESTATIC, TARGET, "hidden", "()V", false));
        use("final field", m -> { m.visitInsn(ACONST_NULL); m.visitFieldInsn(PUTSTATIC, TARGET, "FINAL", "Ljava/lang/Object;"); });
        use("package-private class", m -> m.visitLdcInsn(Type.getObjectType("java/lang/AbstractStringBuilder")));
        use("package not exported", m -> m.visitLdcInsn(Type.getObjectType("jdk/internal/misc/VM")));
        use("abstract class", m -> m.visitTypeInsn(NEW, "java/lang/Number"));
        use("no native", m -> { create(m, TARGET); m.visitMethodInsn(INVOKEVIRTUAL, TARGET, "unbound", "()V", false); });

        ClassWriter lazy = begin("Lazy", OBJECT, "java/lang/Runnable");
        MethodVisitor init = lazy.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        init.visitVarInsn(ALOAD, 0);
        init.visitMethodInsn(INVOKESPECIAL, OBJECT, "<init>", "()V", false);
        init.visitInsn(RETURN);
        init.visitMaxs(0, 0);
        define("no body", lazy);
        use("no body, interface", m -> { create(m, "Lazy"); m.visitMethodInsn(INVOKEINTERFACE, "java/lang/Runnable", "run", "()V", true); });
        use("no body, virtual", m -> { create(m, "Lazy"); m.visitMethodInsn(INVOKEVIRTUAL, "Lazy", "run", "()V", false); });

        define("no superclass", begin("A", "Absent"));
        define("extends an interface", begin("B", "java/lang/Runnable"));
        define("implements a class", begin("C", OBJECT, TARGET));
        define("extends a final class", begin("D", "java/lang/String"));
        define("extends itself", begin("E", "E"));
        define("not permitted", begin("F", OBJECT, "LinkageErrors$Closed"));
        ClassWriter overrider = begin("G", OBJECT);
        overrider.visitMethod(ACC_PUBLIC | ACC_NATIVE, "notify", "()V", null, null);
        define("overrides a final method", overrider);
    }
}
