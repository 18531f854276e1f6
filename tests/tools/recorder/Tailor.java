import java.io.*;
import java.lang.instrument.*;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.time.Duration;
import java.util.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** An agent that retransforms and redefines classes which the recorder has instrumented. Each event must still come once. */
public class Tailor extends Checks {
    static class Fitting extends Event {
        String style;

        // The number of the next line is patched below.
        void fit() { style = "plain"; commit(); }
    }

    static Instrumentation instrumentation;
    static Recording recording;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        recording = new Recording();
        recording.enable("jdk.FileWrite").withThreshold(Duration.ZERO);
        recording.start();
    }

    static byte[] replace(byte[] bytes, String from, String to) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    static void fit(int size) throws IOException {
        new Fitting().fit();
        try (FileOutputStream out = new FileOutputStream("cloth")) { out.write(new byte[size]); }
    }

    public static void main(String[] args) throws Exception {
        fit(1);
        instrumentation.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                return old == Fitting.class ? replace(bytes, "plain", "fancy") : null;
            }
        }, true);
        instrumentation.retransformClasses(Fitting.class, FileOutputStream.class);
        fit(2);
        byte[] file = ClassLoader.getSystemResourceAsStream("Tailor$Fitting.class").readAllBytes();
        // That is a table with one row, for offset 0 and line 16.
        file = replace(replace(file, "plain", "frock"), "\0\1\0\0\0\20", "\0\1\0\0\0\115");
        instrumentation.redefineClasses(new ClassDefinition(Fitting.class, file));
        fit(3);

        List<RecordedEvent> events = dump(recording);
        List<String> fittings = new ArrayList<>();
        for (RecordedEvent event : named(events, "Tailor$Fitting")) {
            fittings.add(event.getString("style") + " " + event.getStackTrace().getFrames().get(0).getLineNumber());
        }
        List<Long> sizes = new ArrayList<>();
        for (RecordedEvent event : named(events, "jdk.FileWrite")) {
            if ("cloth".equals(event.getString("path"))) sizes.add(event.getLong("bytesWritten"));
        }
        System.out.println(fittings + " " + sizes);
    }
}
