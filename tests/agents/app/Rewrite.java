import jdk.internal.org.objectweb.asm.ClassReader;
import jdk.internal.org.objectweb.asm.ClassWriter;
import jdk.internal.org.objectweb.asm.Opcodes;
import jdk.internal.org.objectweb.asm.tree.ClassNode;
import jdk.internal.org.objectweb.asm.tree.MethodInsnNode;
import jdk.internal.org.objectweb.asm.tree.MethodNode;
import java.util.function.Consumer;

/** Changes to class files, made with the JDK's own copy of ASM. */
class Rewrite {
    static byte[] edit(byte[] bytes, Consumer<ClassNode> change) {
        ClassNode node = new ClassNode();
        new ClassReader(bytes).accept(node, 0);
        change.accept(node);
        ClassWriter writer = new ClassWriter(0);
        node.accept(writer);
        return writer.toByteArray();
    }

    static MethodNode method(ClassNode node, String name) {
        return node.methods.stream().filter(method -> method.name.equals(name)).findFirst().orElseThrow();
    }

    static byte[] probe(byte[] bytes, String name) {
        var call = new MethodInsnNode(Opcodes.INVOKESTATIC, "Probe", "hit", "()V");
        return edit(bytes, node -> method(node, name).instructions.insert(call));
    }
}
