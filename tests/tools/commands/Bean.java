import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.util.*;
import javax.management.*;

/** Uses the DiagnosticCommand bean and the beans' switches for logging. It prints the same on HotSpot. */
public class Bean {
    static class Logged {}
    static class Unlogged {}

    static final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    static ObjectName name;

    static String invoke(String operation, String... arguments) throws JMException {
        return (String) server.invoke(name, operation, new Object[] {arguments}, new String[] {String[].class.getName()});
    }

    static String fields(Descriptor descriptor, String... names) {
        return Arrays.toString(descriptor.getFieldValues(names));
    }

    public static void main(String[] args) throws Exception {
        name = new ObjectName("com.sun.management:type=DiagnosticCommand");
        Map<String, MBeanOperationInfo> operations = new HashMap<>();
        for (var operation : server.getMBeanInfo(name).getOperations()) operations.put(operation.getName(), operation);
        for (String known : "gcRun threadPrint vmSetFlag gcHeapDump managementAgentStart".split(" ")) {
            System.out.println(known + " " + (operations.containsKey(known) ? operations.get(known).getSignature().length : "absent"));
        }
        Descriptor print = operations.get("threadPrint").getDescriptor(), set = operations.get("vmSetFlag").getDescriptor();
        System.out.println(fields(print, "dcmd.name", "dcmd.enabled") + " " + print.getFieldValue("dcmd.help").toString().contains("-l : [optional]"));
        System.out.println(fields(set, "dcmd.permissionName"));
        for (var parameter : List.of(Map.entry(print, "-l"), Map.entry(set, "flag name"), Map.entry(set, "string value"))) {
            var all = (Descriptor) parameter.getKey().getFieldValue("dcmd.arguments");
            System.out.println(fields((Descriptor) all.getFieldValue(parameter.getValue()), "dcmd.arg.type", "dcmd.arg.isOption", "dcmd.arg.position"));
        }

        System.out.println(invoke("threadPrint", "-l").contains("at Bean.invoke(Bean.java:"));
        System.out.println(invoke("gcClassHistogram").contains(" java.lang.String (java.base@"));
        System.out.println(server.invoke(name, "vmCommandLine", null, null).toString().contains("java_command: Bean\n"));
        invoke("vmSetFlag", "HeapDumpPath", "\"a b\"");
        System.out.println(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).getVMOption("HeapDumpPath").getValue());
        try {
            invoke("vmUptime", "-nonsense");
        } catch (RuntimeMBeanException e) {
            System.out.println(e.getCause().getClass().getName() + " " + e.getCause().getMessage().contains("-nonsense"));
        }
        NotificationListener listener = (notification, handback) -> {};
        server.addNotificationListener(name, listener, null, null);
        server.removeNotificationListener(name, listener);

        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        for (boolean on : new boolean[] {true, false}) {
            memory.setVerbose(on);
            classes.setVerbose(on);
            Object made = on ? new Logged() : new Unlogged();
            System.gc();
            System.out.println("verbose " + memory.isVerbose() + " " + classes.isVerbose());
        }
    }
}
