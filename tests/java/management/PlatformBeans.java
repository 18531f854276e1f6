// flags: -Xmx64m -Dsome=thing
// modes: interpreted mixed (compiling all of JMX takes long and shows no more)

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import javax.management.*;

/** The platform's MBean server comes up, and every attribute of its beans can be read. */
public class PlatformBeans {
    static class Late {}

    public static void main(String[] args) throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    // Not every pool has thresholds, and no module system has a boot class path.
                    if (!attribute.getName().matches(".*Threshold.*|BootClassPath")) throw e;
                }
            }
        }
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println(runtime.getInputArguments().contains("-Dsome=thing") + " " + (runtime.getPid() == ProcessHandle.current().pid())
                + " " + runtime.getManagementSpecVersion());
        System.out.println(Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 60_000);

        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long before = classes.getTotalLoadedClassCount();
        new Late();
        System.out.println(classes.getTotalLoadedClassCount() - before + " " + classes.isVerbose());
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        System.out.println(runtime.getInputArguments().contains("-Xint") ? compiler == null : compiler.getTotalCompilationTime() > 0);

        var diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : "UseCompressedOops ObjectAlignmentInBytes MaxHeapSize MaxDirectMemorySize NoSuchThing".split(" ")) {
            try {
                System.out.println(name + " " + diagnostic.getVMOption(name).getValue() + " " + diagnostic.getVMOption(name).isWriteable());
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
        System.out.println(diagnostic.getVMOption("MaxHeapSize").getOrigin());
        diagnostic.getDiagnosticOptions().forEach(option -> option.getValue().length());
    }
}
