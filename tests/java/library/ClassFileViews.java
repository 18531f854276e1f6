// Reflection on constant pools, hidden classes, and attributes that javac would not write.
// javac-flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED --add-exports java.base/jdk.internal.reflect=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED --add-exports java.base/jdk.internal.reflect=ALL-UNNAMED --add-opens java.base/java.lang=ALL-UNNAMED
// release: 17 to 21 (later ones have no ASM)
import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import jdk.internal.org.objectweb.asm.*;
import jdk.internal.reflect.ConstantPool;

public class ClassFileViews {
    static void attempt(Callable<Object> action) {
        try {
            Object result = action.call();
            System.out.println(result instanceof Object[] array ? Arrays.toString(array) : result);
        } catch (Throwable e) {
            System.out.println(e);
        }
    }

    static byte[] build(String name, Consumer<ClassWriter> body) {
        ClassWriter w = new ClassWriter(0);
        w.visit(V17, ACC_PUBLIC | ACC_SUPER, name, null, "java/lang/Object", null);
        body.accept(w);
        return w.toByteArray();
    }

    static Class<?> define(String name, Consumer<ClassWriter> body) throws Exception {
        return MethodHandles.lookup().defineClass(build(name, body));
    }

    static void permit(ClassWriter w, String name) {
        try {
            String method = "visitPermittedSubclass" + (Runtime.version().feature() == 17 ? "Experimental" : "");
            ClassWriter.class.getMethod(method, String.class).invoke(w, name);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        List<Integer> indices = new ArrayList<>(List.of(0, 9999));
        Class<?> constants = define("Constants", w -> {
            for (Object value : List.of(1, 2L, 3f, 4d, "five")) indices.add(w.newConst(value));
            indices.addAll(List.of(w.newUTF8("六"), w.newClass("java/lang/Object"), w.newClass("no/Such"), w.newNameType("x", "I"),
                w.newField("java/lang/Integer", "MAX_VALUE", "I"), w.newMethod("java/lang/Object", "<init>", "()V", false),
                w.newMethod("java/util/List", "size", "()I", true), w.newMethodType("()V")));
        });
        Method getPool = Class.class.getDeclaredMethod("getConstantPool");
        getPool.setAccessible(true);
        ConstantPool pool = (ConstantPool) getPool.invoke(constants);
        System.out.println(pool.getSize() + " " + getPool.invoke(int[].class));
        for (int i : indices) {
            List.<Callable<Object>>of(() -> pool.getTagAt(i), () -> pool.getIntAt(i), () -> pool.getLongAt(i), () -> pool.getFloatAt(i), () -> pool.getDoubleAt(i),
                () -> pool.getStringAt(i), () -> pool.getUTF8At(i), () -> pool.getClassAtIfLoaded(i), () -> pool.getClassAt(i), () -> pool.getFieldAt(i),
                () -> pool.getFieldAtIfLoaded(i), () -> pool.getMethodAt(i), () -> pool.getMethodAtIfLoaded(i), () -> pool.getMemberRefInfoAt(i),
                () -> pool.getClassRefIndexAt(i), () -> pool.getNameAndTypeRefInfoAt(pool.getNameAndTypeRefIndexAt(i))).forEach(ClassFileViews::attempt);
        }

        Class<?> stranger = define("Stranger", w -> {
            w.visitNestHost("ClassFileViews");
            w.visitInnerClass("Stranger", "ClassFileViews", "Stranger", ACC_PRIVATE | ACC_STATIC);
        });
        attempt(stranger::getDeclaringClass);
        attempt(() -> stranger.getNestHost() + " " + stranger.getModifiers() + " " + stranger.arrayType().getModifiers());
        Class<?> host = define("Host", w -> {
            for (String name : List.of("Missing", "Stranger")) {
                w.visitNestMember(name);
                permit(w, name);
            }
            w.visitField(0, "missing", "LMissing;", null, null);
            w.visitMethod(ACC_PUBLIC | ACC_NATIVE, "visible", "(I)V", null, null).visitParameter("a;b", 0);
            w.visitMethod(ACC_NATIVE, "fails", "()V", null, new String[] {"Missing"});
        });
        List.<Callable<Object>>of(host::getNestMembers, host::getPermittedSubclasses, host::getFields, host::getDeclaredFields, host::getDeclaredMethods,
            () -> host.getMethod("visible", int.class).getParameters()).forEach(ClassFileViews::attempt);

        byte[] bytes = build("Secret", w -> w.visitField(ACC_PUBLIC | ACC_STATIC | ACC_FINAL, "answer", "I", null, 42));
        Class<?> hidden = MethodHandles.lookup().defineHiddenClass(bytes, true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
        attempt(() -> hidden.isHidden() + " " + hidden.arrayType().isHidden() + " " + hidden.getCanonicalName() + " " + hidden.getNestHost() + " " + hidden.getModifiers());
        attempt(() -> hidden.getName().replaceAll("0x\\p{XDigit}+", "") + " " + hidden.getField("answer").get(null));
        attempt(hidden::getNestMembers);
    }
}
