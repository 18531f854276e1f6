import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.util.Map;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Connects to the JMX port of its own VM: without a password, and then with each of the arguments. */
class Managed {
    public static void main(String[] passwords) throws Exception {
        System.out.println(connect(Map.of()));
        for (String password : passwords) {
            System.out.println(connect(Map.of(JMXConnector.CREDENTIALS, new String[] {"monitorRole", password})));
        }
    }

    static String connect(Map<String, ?> environment) throws Exception {
        String port = System.getProperty("com.sun.management.jmxremote.port");
        var url = new JMXServiceURL("service:jmx:rmi:///jndi/rmi://127.0.0.1:" + port + "/jmxrmi");
        try (JMXConnector connector = JMXConnectorFactory.connect(url, environment)) {
            RuntimeMXBean runtime = ManagementFactory.getPlatformMXBean(connector.getMBeanServerConnection(), RuntimeMXBean.class);
            return runtime.getPid() == ProcessHandle.current().pid() ? "read" : "another process";
        } catch (SecurityException e) {
            return "refused";
        }
    }
}

/** Tells whether the agent's module is there, and whether anything listens. */
class AgentState {
    public static void main(String[] args) {
        System.out.println(ModuleLayer.boot().findModule("jdk.management.agent").isPresent());
        System.out.println(Thread.getAllStackTraces().keySet().stream().anyMatch(t -> t.getName().startsWith("RMI TCP Accept")));
    }
}
