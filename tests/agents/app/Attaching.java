import com.sun.tools.attach.VirtualMachine;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Attaches to its own VM, or has a child process attach to it. */
public class Attaching {
    static class Target {
        static String text() {
            return "before";
        }
    }

    static void use(String pid) throws Exception {
        VirtualMachine vm = VirtualMachine.attach(pid);
        System.out.println(vm.getSystemProperties().getProperty("set.later"));
        System.out.println(vm.getAgentProperties().getProperty("sun.java.command"));
        System.out.println(vm.getAgentProperties().getProperty("sun.jvm.args").contains("allowAttachSelf"));
        Agent.attempt("a missing jar", () -> vm.loadAgent("missing.jar"));
        Agent.attempt("a jar with no agent", () -> vm.loadAgent("boot.jar"));
        Agent.attempt("a missing library", () -> vm.loadAgentLibrary("missing"));
        Agent.attempt("a failing agent", () -> vm.loadAgent("agent.jar", "fail"));
        Agent.attempt("an agent", () -> vm.loadAgent("agent.jar", "a=é"));
        try (var in = ((sun.tools.attach.HotSpotVirtualMachine) vm).remoteDataDump()) {
            System.out.println(new String(in.readAllBytes()).contains("at Attaching.main(Attaching.java:"));
        }
        vm.detach();
    }

    public static void main(String[] args) throws Exception {
        String pid = Long.toString(ProcessHandle.current().pid());
        Path socket = Path.of("/tmp/.java_pid" + pid);
        System.setProperty("set.later", Target.text());
        switch (args[0]) {
            case "tool" -> {
                use(args[1]);
                return;
            }
            case "native" -> {
                VirtualMachine.attach(pid).loadAgentPath(new File("libnatives.so").getAbsolutePath());
                System.err.println(socket);
                return;
            }
            case "refused" -> {
                Agent.attempt("attaching", () -> VirtualMachine.attach(pid).loadAgent("agent.jar"));
                return;
            }
        }
        System.out.println("listening: " + Files.exists(socket));
        if (args[0].equals("self")) {
            use(pid);
        } else {
            String java = System.getProperty("java.home") + "/bin/java";
            String exports = "--add-exports=jdk.attach/sun.tools.attach=ALL-UNNAMED";
            new ProcessBuilder(java, exports, "-cp", "app", "Attaching", "tool", pid).inheritIO().start().waitFor();
        }
        System.out.println(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)));
        Agent.get().addTransformer(Agent.transformer("Attaching$Target", b -> Agent.replace(b, "before", "after!")), true);
        Agent.get().retransformClasses(Target.class);
        System.out.println(Target.text());
    }
}
