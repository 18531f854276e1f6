// An agent is attached to the running VM, and changes a constant of a class that is in use.
// release: 21
// flags: -Djdk.attach.allowAttachSelf=true -XX:+EnableDynamicAgentLoading

import com.sun.tools.attach.VirtualMachine;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

public class LateAgent {
    static class Subject {
        static String word() {
            return "before";
        }
    }

    public static void agentmain(String word, Instrumentation instrumentation) throws Exception {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (old != Subject.class) return null;
                System.out.println(name + " " + (domain == Subject.class.getProtectionDomain()));
                String text = new String(bytes, StandardCharsets.ISO_8859_1);
                return text.replace("before", word).getBytes(StandardCharsets.ISO_8859_1);
            }
        }, true);
        instrumentation.retransformClasses(Subject.class, String.class);
    }

    public static void main(String[] args) throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Agent-Class", "LateAgent");
        manifest.getMainAttributes().putValue("Can-Retransform-Classes", "true");
        Path jar = Path.of("agent.jar").toAbsolutePath();
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();

        System.out.println(Subject.word());
        VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
        self.loadAgent(jar.toString(), "behind");
        System.out.println(self.getSystemProperties().get("java.specification.version"));
        self.detach();
        System.out.println(Subject.word());
    }
}
