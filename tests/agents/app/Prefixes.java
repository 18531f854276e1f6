import static jdk.internal.org.objectweb.asm.Opcodes.*;

import java.lang.instrument.Instrumentation;
import jdk.internal.org.objectweb.asm.tree.MethodNode;

/** Two agents wrap native methods, of which one is bound by name and one by `RegisterNatives`. */
public class Prefixes {
    static class Target {
        static native int named();

        static native int registered();

        static native void register();
    }

    static void wrap(Instrumentation agent, String prefix, int added) {
        var transformer = Agent.transformer("Prefixes$Target", bytes -> Rewrite.edit(bytes, node -> {
            for (MethodNode inner : node.methods.toArray(MethodNode[]::new)) {
                if ((inner.access & ACC_NATIVE) == 0 || !inner.desc.equals("()I")) continue;
                MethodNode wrapper = new MethodNode(ACC_STATIC, inner.name, inner.desc, null, null);
                inner.name = prefix + inner.name;
                wrapper.visitMethodInsn(INVOKESTATIC, node.name, inner.name, inner.desc, false);
                wrapper.visitIntInsn(SIPUSH, added);
                wrapper.visitInsn(IADD);
                wrapper.visitInsn(IRETURN);
                wrapper.visitMaxs(2, 0);
                node.methods.add(wrapper);
            }
        }));
        agent.addTransformer(transformer);
        agent.setNativeMethodPrefix(transformer, prefix);
    }

    public static void main(String[] args) {
        wrap(Agent.ALL.get(0), "first_", 10);
        wrap(Agent.ALL.get(1), "second_", 100);
        System.load(new java.io.File("libnatives.so").getAbsolutePath());
        Target.register();
        System.out.println(Target.named() + " " + Target.registered());
    }
}
