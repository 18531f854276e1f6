// A handler uses a local that the last instruction of its range overwrites, as javac never has it.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Label;
import jdk.internal.org.objectweb.asm.MethodVisitor;

public class HandlerLocals {
    public static void main(String[] args) throws Exception {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(V1_7, ACC_PUBLIC, "Made", null, "java/lang/Object", null);
        MethodVisitor code = writer.visitMethod(ACC_STATIC, "keep", "(Ljava/lang/Object;I)Ljava/lang/Object;", null, null);
        Label start = new Label(), end = new Label(), handler = new Label();
        code.visitTryCatchBlock(start, end, handler, null);
        code.visitInsn(ACONST_NULL);
        code.visitVarInsn(ILOAD, 1);
        code.visitJumpInsn(IFNE, end);
        code.visitInsn(POP);
        code.visitInsn(ACONST_NULL);
        code.visitLabel(start);
        code.visitInsn(ICONST_1);
        code.visitVarInsn(ILOAD, 1);
        code.visitInsn(IDIV);
        code.visitVarInsn(ISTORE, 0);
        code.visitLabel(end);
        code.visitFrame(F_NEW, 0, null, 1, new Object[] {NULL});
        code.visitInsn(ARETURN);
        code.visitLabel(handler);
        code.visitFrame(F_NEW, 1, new Object[] {"java/lang/Object"}, 1, new Object[] {"java/lang/Throwable"});
        code.visitMethodInsn(INVOKESTATIC, "java/lang/System", "gc", "()V", false);
        code.visitVarInsn(ALOAD, 0);
        code.visitInsn(ARETURN);
        code.visitMaxs(3, 2);

        Class<?> made = MethodHandles.lookup().defineClass(writer.toByteArray());
        Object object = new Object();
        System.out.println(made.getDeclaredMethod("keep", Object.class, int.class).invoke(null, object, 0) == object);
    }
}
