import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ManagementFactory;

/** Each argument reads an option, sets one with NAME=VALUE, or does what depends on one. */
public class Options {
    static Object nothing;

    static int depth(int calls) {
        return calls == 0 ? new Throwable().getStackTrace().length : depth(calls - 1);
    }

    public static void main(String[] arguments) {
        var bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String argument : arguments) {
            try {
                switch (argument) {
                    case "depth" -> System.out.println(depth(2000));
                    case "null" -> nothing.hashCode();
                    case "exhaust" -> nothing = new long[1 << 26];
                    case "writable" -> bean.getDiagnosticOptions().forEach(option -> System.out.println(option.getName()));
                    default -> {
                        String[] parts = argument.split("=", 2);
                        if (parts.length == 2) bean.setVMOption(parts[0], parts[1]);
                        VMOption option = bean.getVMOption(parts[0]);
                        System.out.println(parts[0] + " " + option.getValue() + " " + option.getOrigin() + " " + option.isWriteable());
                    }
                }
            } catch (NullPointerException e) {
                System.out.println("explained " + (e.getMessage() != null));
            } catch (IllegalArgumentException | OutOfMemoryError e) {
                System.out.println(argument + " " + e.getClass().getName());
            }
        }
    }
}
