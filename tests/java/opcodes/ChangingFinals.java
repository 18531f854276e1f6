// Final fields of hidden classes, which the optimiser trusts, that are written more than once.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import jdk.internal.org.objectweb.asm.*;

public class ChangingFinals {
    static final int TURNS = 100_000;
    static final boolean IS_BROMO = System.getProperty("java.vm.name").contains("Bromo");

    static void method(ClassWriter c, int flags, String name, String descriptor, Consumer<MethodVisitor> body) {
        MethodVisitor m = c.visitMethod(flags, name, descriptor, null, null);
        body.accept(m);
        m.visitInsn(descriptor.endsWith("V") ? RETURN : IRETURN);
        m.visitMaxs(0, 0);
    }

    static void callSuper(MethodVisitor m) {
        m.visitVarInsn(ALOAD, 0);
        m.visitMethodInsn(INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
    }

    static void put(MethodVisitor m, int holder, int value) {
        m.visitVarInsn(ALOAD, holder);
        m.visitVarInsn(ILOAD, value);
        m.visitFieldInsn(PUTFIELD, "Box", "value", "I");
    }

    static void get(MethodVisitor m) {
        m.visitVarInsn(ALOAD, 0);
        m.visitFieldInsn(GETFIELD, "Box", "value", "I");
    }

    /** A class whose `applyAsInt` is `apply`, and whose other members come from `members`. */
    static IntUnaryOperator box(int version, Consumer<ClassWriter> members, Consumer<MethodVisitor> apply) throws Exception {
        ClassWriter c = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        c.visit(version, ACC_PUBLIC, "Box", null, "java/lang/Object", new String[] {"java/util/function/IntUnaryOperator"});
        c.visitField(ACC_FINAL, "value", "I", null, null);
        method(c, ACC_PUBLIC, "<init>", "()V", ChangingFinals::callSuper);
        method(c, ACC_PUBLIC, "applyAsInt", "(I)I", apply);
        members.accept(c);
        Class<?> made = MethodHandles.lookup().defineHiddenClass(c.toByteArray(), true).lookupClass();
        return (IntUnaryOperator) made.getConstructor().newInstance();
    }

    static IntUnaryOperator writtenByAMethod() throws Exception {
        return box(V1_8, c -> {}, m -> {
            Label read = new Label();
            m.visitVarInsn(ILOAD, 1);
            m.visitJumpInsn(IFEQ, read);
            put(m, 0, 1);
            m.visitLabel(read);
            get(m);
        });
    }

    static IntUnaryOperator writtenByAnothersConstructor() throws Exception {
        return box(V17, c -> method(c, 0, "<init>", "(Ljava/lang/Object;I)V", m -> {
            callSuper(m);
            m.visitVarInsn(ALOAD, 1);
            m.visitTypeInsn(CHECKCAST, "Box");
            m.visitVarInsn(ASTORE, 1);
            put(m, 1, 2);
        }), m -> {
            Label read = new Label();
            m.visitVarInsn(ILOAD, 1);
            m.visitJumpInsn(IFEQ, read);
            m.visitTypeInsn(NEW, "Box");
            m.visitVarInsn(ALOAD, 0);
            m.visitVarInsn(ILOAD, 1);
            m.visitMethodInsn(INVOKESPECIAL, "Box", "<init>", "(Ljava/lang/Object;I)V", false);
            m.visitLabel(read);
            get(m);
        });
    }

    /** The constructor counts the field up to three times its argument, in a loop with a call. */
    static IntUnaryOperator writtenInALoop() throws Exception {
        return box(V17, c -> method(c, 0, "<init>", "(I)V", m -> {
            Label head = new Label();
            callSuper(m);
            m.visitInsn(ICONST_0);
            m.visitVarInsn(ISTORE, 2);
            put(m, 0, 2);
            m.visitLabel(head);
            m.visitVarInsn(ALOAD, 0);
            m.visitMethodInsn(INVOKESTATIC, "ChangingFinals", "publish", "(Ljava/lang/Object;)V", false);
            m.visitVarInsn(ALOAD, 0);
            get(m);
            m.visitVarInsn(ILOAD, 1);
            m.visitInsn(IADD);
            m.visitFieldInsn(PUTFIELD, "Box", "value", "I");
            m.visitIincInsn(2, 1);
            m.visitVarInsn(ILOAD, 2);
            m.visitInsn(ICONST_3);
            m.visitJumpInsn(IF_ICMPLT, head);
        }), m -> {
            m.visitTypeInsn(NEW, "Box");
            m.visitInsn(DUP);
            m.visitVarInsn(ILOAD, 1);
            m.visitMethodInsn(INVOKESPECIAL, "Box", "<init>", "(I)V", false);
            m.visitFieldInsn(GETFIELD, "Box", "value", "I");
        });
    }

    static volatile Object published;

    static void publish(Object box) { published = box; }

    static class Constants {
        static final IntUnaryOperator BY_METHOD, BY_CONSTRUCTOR, IN_LOOP;

        static {
            try {
                BY_METHOD = writtenByAMethod();
                BY_CONSTRUCTOR = writtenByAnothersConstructor();
                IN_LOOP = writtenInALoop();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }
    }

    static int byMethod(int i) { return Constants.BY_METHOD.applyAsInt(i); }

    static int byConstructor(int i) { return Constants.BY_CONSTRUCTOR.applyAsInt(i); }

    public static void main(String[] args) {
        int[] wrong = new int[3];
        for (int i = 1; i <= TURNS; i++) {
            byMethod(i);
            if (byMethod(0) != i) wrong[0]++;
            byConstructor(i);
            // HotSpot's own optimiser folds this field, so only Bromo is held to the specification.
            if (byConstructor(0) != i && IS_BROMO) wrong[1]++;
            if (Constants.IN_LOOP.applyAsInt(i) != 3 * i) wrong[2]++;
        }
        System.out.println(java.util.Arrays.toString(wrong));
    }
}
