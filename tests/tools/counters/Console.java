import com.sun.tools.attach.VirtualMachine;
import java.lang.management.*;
import javax.management.remote.*;

/** Connects to a local process as jconsole does. */
public class Console {
    public static void main(String[] args) throws Exception {
        String id = args[0];
        System.out.println(VirtualMachine.list().stream().filter(vm -> vm.id().equals(id)).findAny().get().displayName());
        var importFrom = Class.forName("jdk.internal.agent.ConnectorAddressLink").getMethod("importFrom", int.class);
        System.out.println(importFrom.invoke(null, Integer.parseInt(id)));
        String address = VirtualMachine.attach(id).startLocalManagementAgent();
        System.out.println(address.equals(importFrom.invoke(null, Integer.parseInt(id))));
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            var server = connector.getMBeanServerConnection();
            System.out.println(ManagementFactory.getPlatformMXBean(server, RuntimeMXBean.class).getPid());
        }
    }
}
