// Linkage that javac never produces fails with the same error and words, after the same requests to the loader.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.reflect.InvocationTargetException;
import java.util.*;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class LinkageCorners {
    static final String OBJECT = "java/lang/Object";

    static class Loader extends ClassLoader {
        final Map<String, ClassWriter> classes = new HashMap<>();
        final List<String> requests = new ArrayList<>();
        Loader fallback;

        Loader(String name) {
            super(name, null);
        }

        ClassWriter add(int flags, String name, String parent) {
            ClassWriter w = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            w.visit(V17, ACC_PUBLIC | flags, name, null, parent, null);
            classes.put(name, w);
            return w;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            requests.add(name);
            if (name.equals("Recursive")) return Class.forName(name, false, this);
            if (classes.containsKey(name)) {
                byte[] bytes = classes.get(name).toByteArray();
                return defineClass(name, bytes, 0, bytes.length);
            }
            if (fallback == null) throw new ClassNotFoundException(name);
            return fallback.loadClass(name);
        }
    }

    static void method(ClassWriter w, int flags, String name, String descriptor, Consumer<MethodVisitor> body) {
        MethodVisitor m = w.visitMethod(flags, name, descriptor, null, null);
        body.accept(m);
        m.visitInsn(RETURN);
        m.visitMaxs(0, 0);
    }

    /** Runs `body` in a type Main, beside a class Other of another loader. Each loader has its own class X. */
    static void run(String title, int flags, Consumer<Loader> more, Consumer<MethodVisitor> body) throws Exception {
        Loader loader = new Loader("first"), second = loader.fallback = new Loader("second");
        for (Loader each : List.of(loader, second)) {
            each.add(0, "X", OBJECT);
            each.loadClass("X");
        }
        ClassWriter other = second.add(0, "Other", OBJECT);
        other.visitField(ACC_PUBLIC | ACC_STATIC, "xs", "[LX;", null, null);
        method(other, ACC_PUBLIC | ACC_STATIC, "take", "(LX;)V", m -> {});
        method(other, ACC_PUBLIC, "own", "()V", m -> {});
        method(loader.add(flags, "Main", OBJECT), ACC_PUBLIC | ACC_STATIC, "f", "()V", body);
        more.accept(loader);
        try {
            loader.loadClass("Main").getMethod("f").invoke(null);
            throw new AssertionError(title + " was accepted");
        } catch (InvocationTargetException e) {
            System.out.println(title + ": " + e.getCause().toString().replaceAll(" @\\w+", "") + " " + loader.requests);
        }
    }

    static Consumer<MethodVisitor> constant(Object value) {
        return m -> m.visitLdcInsn(value);
    }

    public static void main(String[] args) throws Exception {
        run("recursive loader", 0, loader -> {}, constant(Type.getObjectType("Recursive")));
        run("cycle", 0, loader -> {
            loader.add(0, "A", "B");
            loader.add(0, "B", "A");
        }, constant(Type.getObjectType("A")));
        run("protected from an interface", ACC_INTERFACE | ACC_ABSTRACT, loader -> {}, m -> {
            m.visitLdcInsn("text");
            m.visitMethodInsn(INVOKEVIRTUAL, OBJECT, "finalize", "()V", false);
        });
        run("missing nest host", 0, loader -> {
            loader.classes.get("Main").visitNestHost("p/Gone");
            method(loader.add(0, "A", OBJECT), ACC_PRIVATE | ACC_STATIC, "m", "()V", m -> {});
        }, m -> m.visitMethodInsn(INVOKESTATIC, "A", "m", "()V", false));
        run("constrained field", 0, loader -> {}, m -> m.visitFieldInsn(GETSTATIC, "Other", "xs", "[LX;"));
        run("constrained handle", 0, loader -> {}, constant(new Handle(H_INVOKESTATIC, "Other", "take", "(LX;)V", false)));
        run("handle of the wrong kind", 0, loader -> {}, constant(new Handle(H_INVOKESTATIC, "Other", "own", "()V", false)));
    }
}
