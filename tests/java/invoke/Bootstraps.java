// Dynamic constants and call sites: static arguments, one linkage each, and failures that are remembered.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.*;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class Bootstraps {
    static Object constant(MethodHandles.Lookup lookup, String name, Class<?> type, Object... arguments) {
        System.out.println("  constant " + name + " " + type + " " + Arrays.toString(arguments));
        if (name.equals("fails")) throw new IllegalStateException();
        if (name.equals("errs")) throw new NoSuchFieldError();
        return arguments.length == 0 ? null : arguments[0];
    }

    static CallSite site(MethodHandles.Lookup lookup, String name, MethodType type, Object... arguments) {
        System.out.println("  site " + name + " " + type + " in " + lookup.lookupClass());
        if (name.equals("fails")) throw new IllegalStateException();
        return name.equals("none") ? null : new ConstantCallSite((MethodHandle) arguments[0]);
    }

    static final String PREFIX = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;", OBJECT = "Ljava/lang/Object;";
    static final Handle CONSTANT = new Handle(H_INVOKESTATIC, "Bootstraps", "constant", PREFIX + "Ljava/lang/Class;[" + OBJECT + ")" + OBJECT, false);
    static final Handle SITE = new Handle(H_INVOKESTATIC, "Bootstraps", "site", PREFIX + "Ljava/lang/invoke/MethodType;[" + OBJECT + ")Ljava/lang/invoke/CallSite;", false);
    static final Handle NEGATE = new Handle(H_INVOKESTATIC, "java/lang/Math", "negateExact", "(J)J", false);
    static int count;

    static void twice(String result, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter w = new ClassWriter(0);
        w.visit(V11, ACC_PUBLIC, "Dynamic" + count++, null, "java/lang/Object", null);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC | ACC_STATIC, "f", "()" + result, null, null);
        body.accept(m);
        m.visitInsn(Type.getType(result).getOpcode(IRETURN));
        m.visitMaxs(4, 0);
        var f = MethodHandles.lookup().defineClass(w.toByteArray()).getMethod("f");
        for (int i = 0; i < 2; i++) {
            try {
                System.out.println(f.invoke(null));
            } catch (InvocationTargetException e) {
                System.out.println(e.getCause().getClass());
            }
        }
    }

    static void load(String name, String type, Object... arguments) throws Exception {
        twice(type, m -> m.visitLdcInsn(new ConstantDynamic(name, type, CONSTANT, arguments)));
    }

    public static void main(String[] args) throws Exception {
        load("all", OBJECT, "s", 1, 2L, 3f, 4d, Type.getType("[I"), Type.getMethodType("(I)V"), NEGATE);
        load("nothing", OBJECT);
        load("int", "I", -5);
        load("long", "J", 1L << 40);
        load("float", "F", 0.5f);
        load("double", "D", 0.25);
        load("outer", OBJECT, new ConstantDynamic("inner", "J", CONSTANT, 9L));
        load("mistyped", "Ljava/lang/String;", 1);
        load("fails", OBJECT);
        load("errs", OBJECT);
        twice(OBJECT, m -> m.visitLdcInsn(NEGATE));
        twice(OBJECT, m -> m.visitLdcInsn(Type.getMethodType("(LAbsent;)V")));
        twice(OBJECT, m -> m.visitLdcInsn(new Handle(H_GETSTATIC, "Bootstraps", "absent", "I", false)));
        for (String name : new String[] {"works", "fails", "none"}) {
            twice("J", m -> {
                m.visitLdcInsn(7L);
                // Three instructions share one pool entry, and each is linked by itself.
                for (int i = 0; i < 3; i++) m.visitInvokeDynamicInsn(name, "(J)J", SITE, NEGATE);
            });
        }
        twice("I", m -> m.visitInvokeDynamicInsn("mistyped", "()I", SITE, NEGATE));
    }
}
