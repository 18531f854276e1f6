// Old class files with jsr and ret: nested, left by a jump or an exception, and holding references.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;

public class Subroutines {
    static void nested(MethodVisitor m, int slot) {
        Label outer = new Label(), inner = new Label();
        m.visitJumpInsn(JSR, outer);
        m.visitJumpInsn(JSR, outer);
        m.visitVarInsn(ILOAD, 0);
        m.visitInsn(IRETURN);
        m.visitLabel(outer);
        m.visitVarInsn(ASTORE, slot);
        m.visitIincInsn(0, 100);
        m.visitJumpInsn(JSR, inner);
        m.visitVarInsn(RET, slot);
        m.visitLabel(inner);
        m.visitVarInsn(ASTORE, slot + 1);
        m.visitIincInsn(0, 1);
        m.visitVarInsn(RET, slot + 1);
    }

    /** Local 1 is an int at one call and a reference at the other, and the subroutine collects. */
    static void polymorphicLocal(MethodVisitor m) {
        Label sub = new Label();
        m.visitVarInsn(ILOAD, 0);
        m.visitVarInsn(ISTORE, 1);
        m.visitJumpInsn(JSR, sub);
        m.visitVarInsn(ILOAD, 1);
        m.visitIntInsn(NEWARRAY, T_INT);
        m.visitVarInsn(ASTORE, 1);
        m.visitJumpInsn(JSR, sub);
        m.visitVarInsn(ALOAD, 1);
        m.visitInsn(ARRAYLENGTH);
        m.visitInsn(IRETURN);
        m.visitLabel(sub);
        m.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
        m.visitVarInsn(ASTORE, 2);
        m.visitVarInsn(RET, 2);
    }

    /** Divides by its argument in a subroutine, which is left by a jump if the quotient is 0. */
    static void leftEarly(MethodVisitor m) {
        Label sub = new Label(), end = new Label(), handler = new Label(), out = new Label();
        m.visitTryCatchBlock(sub, end, handler, "java/lang/ArithmeticException");
        m.visitJumpInsn(JSR, sub);
        m.visitInsn(ICONST_1);
        m.visitInsn(IRETURN);
        m.visitLabel(sub);
        m.visitVarInsn(ASTORE, 1);
        m.visitInsn(ICONST_5);
        m.visitVarInsn(ILOAD, 0);
        m.visitInsn(IDIV);
        m.visitJumpInsn(IFEQ, out);
        m.visitLabel(end);
        m.visitVarInsn(RET, 1);
        m.visitLabel(handler);
        m.visitInsn(ICONST_2);
        m.visitInsn(IRETURN);
        m.visitLabel(out);
        m.visitInsn(ICONST_3);
        m.visitInsn(IRETURN);
    }

    /** Twenty times `out: try { sum += 60 / x; } finally { if (x < 5) break out; }`, or with a bare `break`. */
    static void finallyBlocks(MethodVisitor m, boolean mayReturn) {
        m.visitInsn(ICONST_0);
        m.visitVarInsn(ISTORE, 1);
        for (int i = 0; i < 20; i++) {
            Label start = new Label(), end = new Label(), handler = new Label(), sub = new Label(), out = new Label();
            m.visitTryCatchBlock(start, end, handler, null);
            m.visitLabel(start);
            m.visitIntInsn(BIPUSH, 60);
            m.visitVarInsn(ILOAD, 0);
            m.visitInsn(IDIV);
            m.visitVarInsn(ILOAD, 1);
            m.visitInsn(IADD);
            m.visitVarInsn(ISTORE, 1);
            m.visitLabel(end);
            m.visitJumpInsn(JSR, sub);
            m.visitJumpInsn(GOTO, out);
            m.visitLabel(handler);
            m.visitVarInsn(ASTORE, 2);
            m.visitJumpInsn(JSR, sub);
            m.visitVarInsn(ALOAD, 2);
            m.visitInsn(ATHROW);
            m.visitLabel(sub);
            if (mayReturn) {
                m.visitVarInsn(ASTORE, 3);
                m.visitVarInsn(ILOAD, 0);
                m.visitInsn(ICONST_5);
                m.visitJumpInsn(IF_ICMPLT, out);
                m.visitVarInsn(RET, 3);
            } else {
                m.visitInsn(POP);
            }
            m.visitLabel(out);
        }
        m.visitVarInsn(ILOAD, 1);
        m.visitInsn(IRETURN);
    }

    /** The only way to the outer `ret` is an exception in the inner subroutine, which never returns. */
    static void returnsFromHandler(MethodVisitor m) {
        Label outer = new Label(), inner = new Label(), start = new Label(), handler = new Label();
        m.visitTryCatchBlock(start, handler, handler, null);
        m.visitJumpInsn(JSR, outer);
        m.visitIincInsn(0, 100);
        m.visitJumpInsn(JSR, outer);
        m.visitVarInsn(ILOAD, 0);
        m.visitInsn(IRETURN);
        m.visitLabel(outer);
        m.visitVarInsn(ASTORE, 1);
        m.visitJumpInsn(JSR, inner);
        m.visitLabel(inner);
        m.visitInsn(POP);
        m.visitLabel(start);
        m.visitInsn(ACONST_NULL);
        m.visitInsn(ATHROW);
        m.visitLabel(handler);
        m.visitInsn(POP);
        m.visitIincInsn(0, 1);
        m.visitVarInsn(RET, 1);
    }

    /** With no loop and no handler, a subroutine falls into code that is also reached without it. */
    static void rejoins(MethodVisitor m) {
        Label sub = new Label(), join = new Label();
        m.visitIntInsn(BIPUSH, 40);
        m.visitVarInsn(ISTORE, 1);
        m.visitVarInsn(ILOAD, 0);
        m.visitJumpInsn(IFEQ, join);
        m.visitJumpInsn(JSR, sub);
        m.visitLabel(sub);
        m.visitInsn(POP);
        m.visitMethodInsn(INVOKESTATIC, "java/lang/Thread", "yield", "()V", false);
        m.visitIincInsn(0, 1);
        m.visitLabel(join);
        m.visitVarInsn(ILOAD, 0);
        m.visitVarInsn(ILOAD, 1);
        m.visitInsn(IADD);
        m.visitInsn(IRETURN);
    }

    static int count;

    static Method run(int version, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter w = new ClassWriter(0);
        w.visit(version, ACC_PUBLIC, "Old" + count++, null, "java/lang/Object", null);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC | ACC_STATIC, "f", "(I)I", null, null);
        body.accept(m);
        m.visitMaxs(2, 310);
        var f = MethodHandles.lookup().defineClass(w.toByteArray()).getMethod("f", int.class);
        System.out.println((version & 0xffff) + ": " + f.invoke(null, 0) + " " + f.invoke(null, 3) + " " + f.invoke(null, 9));
        return f;
    }

    /** Enough calls for the optimiser, when its threshold is low. */
    static void repeat(Method f) throws Exception {
        int sum = 0;
        for (int i = 0; i < 300; i++) sum += (int) f.invoke(null, i % 10);
        System.out.println(sum);
    }

    public static void main(String[] args) throws Exception {
        for (int version : new int[] {V1_1, V1_4, V1_6}) {
            run(version, m -> nested(m, 1));
            run(version, m -> nested(m, 300));
            run(version, Subroutines::polymorphicLocal);
            run(version, Subroutines::leftEarly);
            repeat(run(version, m -> finallyBlocks(m, true)));
            repeat(run(version, m -> finallyBlocks(m, false)));
            repeat(run(version, Subroutines::returnsFromHandler));
            repeat(run(version, Subroutines::rejoins));
        }
    }
}
