// release: 25
// flags: -Djdk.attach.allowAttachSelf=true -XX:+EnableDynamicAgentLoading
// A boot class is verified once an agent has changed it.
import com.sun.tools.attach.VirtualMachine;
import java.lang.classfile.*;
import java.lang.constant.ConstantDescs;
import java.lang.instrument.*;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.jar.*;

public class BrokenBootClass {
    public static void agentmain(String options, Instrumentation instrumentation) {
        instrumentation.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                if (!"java/util/concurrent/Phaser".equals(name)) return null;
                ClassFile files = ClassFile.of();
                return files.transformClass(files.parse(bytes), ClassTransform.endHandler(type -> type.withMethodBody(
                    "broken", ConstantDescs.MTD_void, ClassFile.ACC_STATIC, code -> code.iconst_0().athrow())));
            }
        });
    }

    public static void main(String[] args) throws Exception {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Agent-Class", "BrokenBootClass");
        Path jar = Path.of("agent.jar").toAbsolutePath();
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        VirtualMachine.attach(Long.toString(ProcessHandle.current().pid())).loadAgent(jar.toString());
        try {
            System.out.println(Class.forName("java.util.concurrent.Phaser"));
        } catch (VerifyError error) {
            System.out.println(error.getMessage().lines().findFirst().get());
        }
    }
}
