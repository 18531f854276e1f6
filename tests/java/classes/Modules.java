// The boot layer's encapsulation, and a new layer whose readability and exports change as it runs.
import java.lang.module.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

public class Modules {
    public static class Exposed implements Supplier<Object> {
        public Object get() { return java.util.logging.Level.INFO; }
    }

    public static class Second implements Supplier<Object> {
        public Object get() { return java.util.logging.Level.FINE; }
    }

    static void attempt(String title, Callable<Object> action) {
        try {
            System.out.println(title + ": " + action.call());
        } catch (Throwable e) {
            System.out.println(title + ": " + e.getClass());
        }
    }

    /** Copies a nested class into the package "p", by a change of name that keeps its length. */
    static void move(String name, Path folder) throws Exception {
        var latin1 = java.nio.charset.StandardCharsets.ISO_8859_1;
        String bytes = new String(Modules.class.getResourceAsStream("Modules$" + name + ".class").readAllBytes(), latin1);
        Files.writeString(folder.resolve("Moved_" + name + ".class"), bytes.replace("Modules$" + name, "p/Moved_" + name), latin1);
    }

    public static void main(String[] args) throws Exception {
        Module base = Object.class.getModule(), own = Modules.class.getModule();
        System.out.println(base + " " + int[].class.getModule() + " " + java.sql.Date.class.getModule() + " " + own.isNamed() + " " + own.canRead(base));
        System.out.println(base.isExported("java.lang") + " " + base.isOpen("java.lang") + " " + base.isExported("jdk.internal.misc"));
        attempt("closed", () -> String.class.getDeclaredField("value").trySetAccessible());
        attempt("concealed", () -> Class.forName("jdk.internal.misc.VM").getMethod("isBooted").invoke(null));
        attempt("resource", () -> Object.class.getResource("Object.class"));
        attempt("service", () -> java.util.spi.ToolProvider.findFirst("jar").orElseThrow().getClass().getModule());

        Path folder = Files.createDirectories(Path.of("m/p"));
        move("Exposed", folder);
        move("Second", folder);
        ModuleReference reference = new ModuleReference(ModuleDescriptor.newModule("m").version("1.2").packages(Set.of("p")).build(), null) {
            public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.of(reference).filter(r -> name.equals("m")); }
            public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        ClassLoader loader = new java.net.URLClassLoader(new java.net.URL[] {Path.of("m").toUri().toURL()});
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("m"));
        ModuleLayer.Controller controller = ModuleLayer.defineModules(configuration, List.of(ModuleLayer.boot()), name -> loader);
        Class<?> exposed = loader.loadClass("p.Moved_Exposed");
        Module m = exposed.getModule();
        System.out.println(m + " " + m.getDescriptor().toNameAndVersion() + " " + (m.getLayer() == controller.layer()));
        attempt("not exported", () -> exposed.getConstructor().newInstance());
        controller.addExports(m, "p", own);
        attempt("not read", () -> ((Supplier<?>) exposed.getConstructor().newInstance()).get());
        controller.addReads(m, java.util.logging.Level.class.getModule());
        attempt("read", () -> ((Supplier<?>) loader.loadClass("p.Moved_Second").getConstructor().newInstance()).get());
    }
}
