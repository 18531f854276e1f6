// Loops with several entries, as coroutines have them: random jumps between blocks, with handlers among them.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.util.Random;
import java.util.function.IntBinaryOperator;
import jdk.internal.org.objectweb.asm.*;

public class TangledLoops {
    static final int STATE = 1, FUEL = 2, CELLS = 3, WIDE = 4;
    static final RuntimeException PREPARED = new RuntimeException();

    static int risky(int state) {
        if ((state & 0x70) == 0) throw PREPARED;
        return state ^ state >>> 7;
    }

    static void work(MethodVisitor m, Random random, Label handler) {
        m.visitVarInsn(ILOAD, STATE);
        m.visitLdcInsn(random.nextInt() | 1);
        m.visitInsn(IMUL);
        m.visitVarInsn(ILOAD, FUEL);
        m.visitInsn(IADD);
        m.visitVarInsn(ISTORE, STATE);
        switch (random.nextInt(4)) {
            case 0 -> {
                Label from = new Label(), to = new Label();
                m.visitTryCatchBlock(from, to, handler, "java/lang/RuntimeException");
                m.visitLabel(from);
                m.visitVarInsn(ILOAD, STATE);
                m.visitMethodInsn(INVOKESTATIC, "TangledLoops", "risky", "(I)I", false);
                m.visitVarInsn(ISTORE, STATE);
                m.visitLabel(to);
            }
            case 1 -> {
                m.visitVarInsn(ALOAD, CELLS);
                m.visitInsn(ICONST_0 + random.nextInt(2));
                m.visitInsn(DUP2);
                m.visitInsn(IALOAD);
                m.visitVarInsn(ILOAD, STATE);
                m.visitInsn(IADD);
                m.visitInsn(IASTORE);
            }
            case 2 -> {
                m.visitVarInsn(LLOAD, WIDE);
                m.visitVarInsn(ILOAD, STATE);
                m.visitInsn(I2L);
                m.visitInsn(LSUB);
                m.visitVarInsn(LSTORE, WIDE);
            }
            default -> {}
        }
    }

    static void body(MethodVisitor m, Random random) {
        Label[] blocks = new Label[2 + random.nextInt(7)];
        java.util.Arrays.setAll(blocks, i -> new Label());
        Label end = new Label(), handler = new Label();
        m.visitInsn(ICONST_2);
        m.visitIntInsn(NEWARRAY, T_INT);
        m.visitVarInsn(ASTORE, CELLS);
        m.visitInsn(LCONST_1);
        m.visitVarInsn(LSTORE, WIDE);
        m.visitVarInsn(ILOAD, STATE);
        m.visitIntInsn(BIPUSH, 7);
        m.visitInsn(IAND);
        m.visitTableSwitchInsn(0, blocks.length - 1, blocks[0], blocks);
        for (Label block : blocks) {
            m.visitLabel(block);
            m.visitIincInsn(FUEL, -1);
            m.visitVarInsn(ILOAD, FUEL);
            m.visitJumpInsn(IFLT, end);
            work(m, random, handler);
            m.visitVarInsn(ILOAD, STATE);
            m.visitJumpInsn(IFLT, blocks[random.nextInt(blocks.length)]);
        }
        m.visitJumpInsn(GOTO, blocks[0]);
        m.visitLabel(handler);
        m.visitInsn(POP);
        m.visitJumpInsn(GOTO, blocks[random.nextInt(blocks.length)]);
        m.visitLabel(end);
        m.visitVarInsn(LLOAD, WIDE);
        m.visitInsn(L2I);
        m.visitVarInsn(ALOAD, CELLS);
        m.visitInsn(ICONST_1);
        m.visitInsn(IALOAD);
        m.visitInsn(IADD);
        m.visitVarInsn(ILOAD, STATE);
        m.visitInsn(IXOR);
        m.visitInsn(IRETURN);
    }

    static IntBinaryOperator generate(int seed) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        String[] interfaces = {"java/util/function/IntBinaryOperator"};
        writer.visit(V11, ACC_PUBLIC, "Tangle" + seed, null, "java/lang/Object", interfaces);
        MethodVisitor m = writer.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        m.visitVarInsn(ALOAD, 0);
        m.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        m.visitInsn(RETURN);
        m.visitMaxs(0, 0);
        m = writer.visitMethod(ACC_PUBLIC, "applyAsInt", "(II)I", null, null);
        body(m, new Random(seed));
        m.visitMaxs(0, 0);
        return (IntBinaryOperator) MethodHandles.lookup().defineClass(writer.toByteArray()).getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        for (int seed = 0; seed < (args.length > 0 ? Integer.parseInt(args[0]) : 40); seed++) {
            IntBinaryOperator tangle = generate(seed);
            // Half of them get hot in their first call.
            int hash = seed % 2 == 0 ? 0 : tangle.applyAsInt(seed, 5000);
            for (int i = 0; i < 300; i++) hash = 31 * hash + tangle.applyAsInt(i, 20);
            System.out.println(seed + " " + hash);
        }
    }
}
