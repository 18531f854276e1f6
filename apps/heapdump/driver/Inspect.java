import java.io.File;
import java.util.*;
import org.graalvm.visualvm.lib.jfluid.heap.*;

public class Inspect {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        JavaClass type = heap.getJavaClassByName("Leak$Sample");
        System.out.println(type.getInstancesCount() + " of " + type.getSuperClass().getName() + ", " + type.getValueOfStaticField("ratio"));
        Instance sample = (Instance) type.getValueOfStaticField("first");
        for (String field : List.of("wide", "flag", "letter", "tiny", "part")) System.out.println(field + " " + sample.getValueOfField(field));
        System.out.println(((PrimitiveArrayInstance) sample.getValueOfField("shorts")).getValues());
        System.out.println(((PrimitiveArrayInstance) sample.getValueOfField("large")).getValues().get(399_999));
        for (Instance other : ((ObjectArrayInstance) sample.getValueOfField("others")).getValues()) {
            System.out.println(other == null ? null : other.getJavaClass().getName());
        }
        System.out.println("retains its array: " + (sample.getRetainedSize() > 1_600_000));
        for (Instance local : heap.getJavaClassByName("Leak$OnlyLocal").getInstances()) {
            JavaFrameGCRoot root = (JavaFrameGCRoot) heap.getGCRoots(local).iterator().next();
            StackTraceElement[] trace = root.getThreadGCRoot().getStackTrace();
            System.out.println("held by " + trace[root.getFrameNumber()] + " under " + trace[trace.length - 1]);
        }
    }
}
