// The verifier lets any object pass for an interface, so a declared one says nothing of a value.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.util.function.ToIntFunction;
import jdk.internal.org.objectweb.asm.*;

public class InterfaceTypes {
    static Runnable field;

    static int one(Runnable parameter) {
        field = parameter;
        Thread.onSpinWait();
        return ((Object) parameter instanceof Runnable ? 1 : 0) + ((Object) field instanceof String ? 2 : 0);
    }

    static int many(Runnable[] parameter) {
        return ((Object) parameter instanceof Runnable[] ? 4 : 0) + ((Object) parameter[0] instanceof String ? 8 : 0);
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        ClassWriter w = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        w.visit(V11, ACC_PUBLIC, "Smuggler", null, "java/lang/Object", new String[] {"java/util/function/ToIntFunction"});
        MethodVisitor m = w.visitMethod(ACC_PUBLIC, "<init>", "()V", null, null);
        m.visitVarInsn(ALOAD, 0);
        m.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        m.visitInsn(RETURN);
        m.visitMaxs(0, 0);
        m = w.visitMethod(ACC_PUBLIC, "applyAsInt", "(Ljava/lang/Object;)I", null, null);
        m.visitVarInsn(ALOAD, 1);
        m.visitTypeInsn(CHECKCAST, "[Ljava/lang/Object;");
        m.visitInsn(DUP);
        m.visitMethodInsn(INVOKESTATIC, "InterfaceTypes", "many", "([Ljava/lang/Runnable;)I", false);
        m.visitInsn(SWAP);
        m.visitInsn(ICONST_0);
        m.visitInsn(AALOAD);
        m.visitMethodInsn(INVOKESTATIC, "InterfaceTypes", "one", "(Ljava/lang/Runnable;)I", false);
        m.visitInsn(IADD);
        m.visitInsn(IRETURN);
        m.visitMaxs(0, 0);

        var smuggler = (ToIntFunction<Object>) MethodHandles.lookup().defineClass(w.toByteArray()).getConstructor().newInstance();
        Object[] rows = {new Runnable[] {() -> {}}, new String[] {"text"}};
        long[] sums = new long[2];
        for (int i = 0; i < 40_000; i++) sums[i & 1] += smuggler.applyAsInt(rows[i & 1]);
        System.out.println(sums[0] + " " + sums[1]);
    }
}
