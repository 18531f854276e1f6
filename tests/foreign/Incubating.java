/** Asks for the linker of JDK 17's incubator module. */
public class Incubating {
    public static void main(String[] args) {
        jdk.incubator.foreign.CLinker.getInstance().downcallHandle(
            java.lang.invoke.MethodType.methodType(void.class), jdk.incubator.foreign.FunctionDescriptor.ofVoid());
    }
}
