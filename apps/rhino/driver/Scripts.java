import java.nio.file.Files;
import java.nio.file.Path;
import org.mozilla.javascript.Context;

public class Scripts {
    public static void main(String[] args) throws Exception {
        String source = Files.readString(Path.of(args[0]));
        for (boolean interpreted : new boolean[] {false, true}) {
            try (Context context = Context.enter()) {
                context.setInterpretedMode(interpreted);
                context.evaluateString(context.initStandardObjects(), source, "life.js", 1, null);
            }
        }
    }
}
