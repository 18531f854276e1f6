// An int that is too wide is narrowed when it is returned or stored as a boolean, byte, char or short.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;
import jdk.internal.org.objectweb.asm.*;

public class Narrowing {
    static final int[] VALUES = {0, 1, 2, 3, -1, -2, 0x80, 0x17f, 0x8000, 0x18001, Integer.MIN_VALUE};
    static int count;

    /** Makes an operator whose body leaves what it has read back, still as an int, and applies it until it is hot. */
    static void show(String title, String type, BiConsumer<MethodVisitor, String> body) throws Exception {
        String name = "Narrow" + count++;
        ClassWriter w = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        w.visit(V11, ACC_PUBLIC, name, null, "java/lang/Object", new String[] {"java/util/function/IntUnaryOperator"});
        w.visitField(0, "own", type, null, null);
        w.visitField(ACC_VOLATILE, "ownVolatile", type, null, null);
        w.visitField(ACC_STATIC, "shared", type, null, null);
        w.visitField(ACC_STATIC | ACC_VOLATILE, "sharedVolatile", type, null, null);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        m.visitVarInsn(ALOAD, 0);
        m.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        end(m, RETURN);
        m = w.visitMethod(0, "same", "(I)" + type, null, null);
        m.visitVarInsn(ILOAD, 1);
        end(m, IRETURN);
        m = w.visitMethod(ACC_PUBLIC, "applyAsInt", "(I)I", null, null);
        body.accept(m, name);
        end(m, IRETURN);

        var operator = (IntUnaryOperator) MethodHandles.lookup().defineClass(w.toByteArray()).getConstructor().newInstance();
        int[] cold = Arrays.stream(VALUES).map(operator).toArray(), hot = cold.clone();
        for (int i = 0; i < 30_000; i++) hot[i % VALUES.length] = operator.applyAsInt(VALUES[i % VALUES.length]);
        System.out.println(type + " " + title + " " + Arrays.toString(cold) + " " + Arrays.toString(hot));
    }

    static void end(MethodVisitor m, int opcode) {
        m.visitInsn(opcode);
        m.visitMaxs(0, 0);
    }

    static void narrow(String type, int arrayType) throws Exception {
        show("return", type, (m, name) -> {
            m.visitVarInsn(ALOAD, 0);
            m.visitVarInsn(ILOAD, 1);
            m.visitMethodInsn(INVOKEVIRTUAL, name, "same", "(I)" + type, false);
        });
        for (String suffix : new String[] {"", "Volatile"}) {
            show("putfield" + suffix, type, (m, name) -> {
                m.visitVarInsn(ALOAD, 0);
                m.visitInsn(DUP);
                m.visitVarInsn(ILOAD, 1);
                m.visitFieldInsn(PUTFIELD, name, "own" + suffix, type);
                m.visitFieldInsn(GETFIELD, name, "own" + suffix, type);
            });
            show("putstatic" + suffix, type, (m, name) -> {
                m.visitVarInsn(ILOAD, 1);
                m.visitFieldInsn(PUTSTATIC, name, "shared" + suffix, type);
                m.visitFieldInsn(GETSTATIC, name, "shared" + suffix, type);
            });
        }
        show("array", type, (m, name) -> {
            m.visitInsn(ICONST_1);
            m.visitIntInsn(NEWARRAY, arrayType);
            m.visitInsn(ICONST_0);
            m.visitInsn(DUP2);
            m.visitVarInsn(ILOAD, 1);
            m.visitInsn(Type.getType(type).getOpcode(IASTORE));
            m.visitInsn(Type.getType(type).getOpcode(IALOAD));
        });
    }

    public static void main(String[] args) throws Exception {
        narrow("Z", T_BOOLEAN);
        narrow("B", T_BYTE);
        narrow("C", T_CHAR);
        narrow("S", T_SHORT);
    }
}
