// Old class files with jsr and ret: nested, left by a jump or an exception, and holding references.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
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

    static int count;

    static void run(int version, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter w = new ClassWriter(0);
        w.visit(version, ACC_PUBLIC, "Old" + count++, null, "java/lang/Object", null);
        MethodVisitor m = w.visitMethod(ACC_PUBLIC | ACC_STATIC, "f", "(I)I", null, null);
        body.accept(m);
        m.visitMaxs(2, 310);
        var f = MethodHandles.lookup().defineClass(w.toByteArray()).getMethod("f", int.class);
        System.out.println((version & 0xffff) + ": " + f.invoke(null, 0) + " " + f.invoke(null, 3) + " " + f.invoke(null, 9));
    }

    public static void main(String[] args) throws Exception {
        for (int version : new int[] {V1_1, V1_4, V1_6}) {
            run(version, m -> nested(m, 1));
            run(version, m -> nested(m, 300));
            run(version, Subroutines::polymorphicLocal);
            run(version, Subroutines::leftEarly);
        }
    }
}
