// Code that javac seldom or never emits: swap, each dup form, wide, goto_w, narrowing, bare monitors, `top` operands.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class RareForms {
    static int count;

    static Object run(String result, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter w = new ClassWriter(0);
        w.visit(V1_5, ACC_PUBLIC, "Rare" + count++, null, "java/lang/Object", null);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC | ACC_STATIC, "f", "()" + result, null, null);
        body.accept(m);
        m.visitInsn(Type.getType(result).getOpcode(IRETURN));
        m.visitMaxs(12, 1010);
        try {
            return MethodHandles.lookup().defineClass(w.toByteArray()).getMethod("f").invoke(null);
        } catch (InvocationTargetException e) {
            return e.getCause().getClass();
        }
    }

    /** Pushes constants of the types in before, applies the opcode, and prints the stack from the top. */
    static void shuffle(String before, int opcode, String after) throws Exception {
        run("V", m -> {
            for (int i = 0; i < before.length(); i++) {
                m.visitLdcInsn(switch (before.charAt(i)) { case 'I' -> (Object) i; case 'J' -> (Object) ((1L << 40) + i); default -> "s" + i; });
            }
            m.visitInsn(opcode);
            for (int i = after.length() - 1; i >= 0; i--) {
                String type = after.charAt(i) == 'A' ? "Ljava/lang/Object;" : after.substring(i, i + 1);
                m.visitMethodInsn(INVOKESTATIC, "RareForms", "show", "(" + type + ")V", false);
            }
        });
        System.out.println("<- " + before + " " + opcode);
    }

    static void show(int value) { System.out.print(value + " "); }
    static void show(long value) { System.out.print(value + "L "); }
    static void show(Object value) { System.out.print(value + " "); }

    static void ops(MethodVisitor m, int... opcodes) {
        for (int opcode : opcodes) m.visitInsn(opcode);
    }

    static String text(int x) { return "n" + x; }

    /** Each body ends at a frame whose operands are all `top`. What follows allocates, in a loop, above them. */
    static void underTop(int height, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter w = new ClassWriter(0);
        w.visit(V1_8, ACC_PUBLIC, "Rare" + count++, null, "java/lang/Object", null);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC | ACC_STATIC, "f", "(I)I", null, null);
        body.accept(m);
        Label loop = new Label();
        m.visitLabel(loop);
        m.visitFrame(F_NEW, 1, new Object[] {INTEGER}, height, new Object[] {TOP, TOP});
        m.visitIincInsn(0, 7);
        m.visitVarInsn(ILOAD, 0);
        m.visitIntInsn(NEWARRAY, T_INT);
        m.visitInsn(ARRAYLENGTH);
        m.visitIntInsn(BIPUSH, 30);
        m.visitJumpInsn(IF_ICMPLT, loop);
        m.visitVarInsn(ILOAD, 0);
        m.visitInsn(IRETURN);
        m.visitMaxs(4, 1);
        var f = MethodHandles.lookup().defineClass(w.toByteArray()).getMethod("f", int.class);
        int sum = 0;
        for (int i = 0; i < 300; i++) sum += (int) f.invoke(null, i % 3);
        System.out.println("top " + sum);
    }

    static void push(MethodVisitor m, String types) {
        for (char type : types.toCharArray()) {
            m.visitVarInsn(ILOAD, 0);
            if (type == 'J') m.visitInsn(I2L);
            if (type == 'A') m.visitMethodInsn(INVOKESTATIC, "RareForms", "text", "(I)Ljava/lang/String;", false);
        }
    }

    static void mergeToTop(int height, String first, String second) throws Exception {
        underTop(height, m -> {
            Label other = new Label(), join = new Label();
            m.visitVarInsn(ILOAD, 0);
            m.visitJumpInsn(IFEQ, other);
            push(m, first);
            m.visitJumpInsn(GOTO, join);
            m.visitLabel(other);
            m.visitFrame(F_NEW, 1, new Object[] {INTEGER}, 0, null);
            push(m, second);
            m.visitLabel(join);
        });
    }

    public static void main(String[] args) throws Exception {
        shuffle("IA", SWAP, "AI");
        shuffle("AIA", POP2, "A");
        shuffle("AJ", POP2, "A");
        shuffle("IA", DUP_X1, "AIA");
        shuffle("AIA", DUP_X2, "AAIA");
        shuffle("JA", DUP_X2, "AJA");
        shuffle("IA", DUP2, "IAIA");
        shuffle("AIA", DUP2_X1, "IAAIA");
        shuffle("AJ", DUP2_X1, "JAJ");
        shuffle("AIIA", DUP2_X2, "IAAIIA");
        shuffle("IAJ", DUP2_X2, "JIAJ");
        shuffle("JAI", DUP2_X2, "AIJAI");
        shuffle("JJ", DUP2_X2, "JJJ");

        Object[] constants = {7, 1L << 50, 1.5f, 2.5, "wide"};
        String[] types = {"I", "J", "F", "D", "Ljava/lang/Object;"};
        for (int i = 0; i < types.length; i++) {
            Object constant = constants[i];
            Type type = Type.getType(types[i]);
            System.out.println(run(types[i], m -> {
                m.visitLdcInsn(constant);
                m.visitVarInsn(type.getOpcode(ISTORE), 255);
                m.visitVarInsn(type.getOpcode(ILOAD), 255);
                m.visitVarInsn(type.getOpcode(ISTORE), 1000);
                if (constant instanceof Integer) m.visitIincInsn(1000, -30000);
                m.visitVarInsn(type.getOpcode(ILOAD), 1000);
            }));
        }
        System.out.println(run("I", m -> {
            Label top = new Label(), end = new Label();
            m.visitInsn(ICONST_0);
            m.visitVarInsn(ISTORE, 0);
            m.visitLabel(top);
            m.visitVarInsn(ILOAD, 0);
            m.visitJumpInsn(IFNE, end);
            for (int i = 0; i < 9000; i++) {
                m.visitIincInsn(0, 1);
                m.visitInsn(NOP);
            }
            m.visitJumpInsn(GOTO, top);
            m.visitLabel(end);
            m.visitVarInsn(ILOAD, 0);
        }));
        for (String type : new String[] {"Z", "B", "C", "S"}) {
            Object narrowed = run(type, m -> m.visitLdcInsn(0x1fffe));
            System.out.println(type + " " + narrowed.hashCode());
        }
        System.out.println(run("I", m -> {
            m.visitInsn(ICONST_1);
            m.visitIntInsn(NEWARRAY, T_BOOLEAN);
            ops(m, DUP, ICONST_0, ICONST_3, BASTORE, ICONST_0, BALOAD);
        }));
        System.out.println(run("V", m -> { m.visitLdcInsn("lock"); m.visitInsn(MONITOREXIT); }));
        System.out.println(run("V", m -> ops(m, ACONST_NULL, MONITORENTER)));
        System.out.println(run("I", m -> {
            m.visitLdcInsn("a");
            m.visitLdcInsn("b");
            ops(m, DUP2, MONITORENTER, MONITORENTER, MONITOREXIT, MONITOREXIT, ICONST_4);
        }));

        mergeToTop(1, "I", "A");
        mergeToTop(1, "A", "I");
        mergeToTop(2, "J", "II");
        mergeToTop(2, "AA", "J");
        mergeToTop(2, "J", "IA");
        // An int falls into a handler.
        underTop(1, m -> {
            Label start = new Label(), handler = new Label();
            m.visitTryCatchBlock(start, handler, handler, null);
            m.visitLabel(start);
            m.visitInsn(ICONST_5);
            m.visitVarInsn(ILOAD, 0);
            m.visitInsn(IDIV);
            m.visitLabel(handler);
        });
    }
}
