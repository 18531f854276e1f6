import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;

/** Two agents, each with both kinds of transformer. Each transformer leaves its letter in a constant. */
public class Ordering {
    static class Target {
        static String marks() {
            return "<______>";
        }
    }

    static class Redefined {
        static String marks() {
            return "<______>";
        }
    }

    static ClassFileTransformer marker(String target, char letter) {
        return Agent.transformer(target, bytes -> {
            bytes[Agent.text(bytes).indexOf("_>") - free(bytes) + 1] = (byte) letter;
            return bytes;
        });
    }

    static int free(byte[] bytes) {
        int end = Agent.text(bytes).indexOf("_>"), count = 0;
        while (bytes[end - count] == '_') count++;
        return count;
    }

    public static void main(String[] args) throws Exception {
        Instrumentation first = Agent.ALL.get(0), second = Agent.ALL.get(1);
        ClassFileTransformer a = marker("Ordering$Target", 'A'), b = marker("Ordering$Target", 'B');
        second.addTransformer(b, true);
        first.addTransformer(a, true);
        second.addTransformer(marker("Ordering$Target", 'b'));
        first.addTransformer(marker("Ordering$Target", 'a'));
        System.out.println(Target.marks());
        first.retransformClasses(Target.class);
        System.out.println(Target.marks());
        first.removeTransformer(a);
        first.retransformClasses(Target.class);
        System.out.println(Target.marks());
        second.removeTransformer(b);
        second.retransformClasses(Target.class);
        System.out.println(Target.marks());

        System.out.println(Redefined.marks());
        ClassFileTransformer c = marker("Ordering$Redefined", 'C');
        first.addTransformer(c, true);
        second.addTransformer(marker("Ordering$Redefined", 'd'));
        byte[] bytes = Agent.replace(Agent.classFile("Ordering$Redefined"), "<_", "<r");
        first.redefineClasses(new ClassDefinition(Redefined.class, bytes));
        System.out.println(Redefined.marks());
        first.removeTransformer(c);
        first.retransformClasses(Redefined.class);
        System.out.println(Redefined.marks());
    }
}
