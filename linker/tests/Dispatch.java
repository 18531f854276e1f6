import java.io.*;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;

/** Makes each call in the script of common/dispatch.rs a given number of times, and prints one outcome a line. */
public class Dispatch {
    static class Loader extends ClassLoader {
        Loader(String name, ClassLoader parent) {
            super(name, parent);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        int times = Integer.parseInt(args[1]);
        var out = new PrintWriter(System.out);
        var types = new ArrayList<Class<?>>();
        var loaders = new ArrayList<Loader>();
        for (String line : Files.readAllLines(Path.of(args[0]))) {
            String[] words = line.split(" ");
            switch (words[0]) {
                case "hierarchy" -> {
                    types.clear();
                    loaders.clear();
                    for (int i = 0; i < 3; i++) {
                        loaders.add(new Loader("loader" + i, i == 0 ? null : loaders.get(i - 1)));
                    }
                }
                case "type" -> types.add(loaders.get(Integer.parseInt(words[1])).define(HexFormat.of().parseHex(words[2])));
                default -> out.println(call(types.get(Integer.parseInt(words[1])), words[0], types.get(Integer.parseInt(words[2])), times));
            }
        }
        out.flush();
    }

    static String call(Class<?> caller, String name, Class<?> type, int times) throws Exception {
        Object receiver = type.isInterface() ? null : type.getConstructor().newInstance();
        Method method = caller.getMethod(name, Object.class);
        Object first = outcome(method, receiver);
        for (int i = 1; i < times; i++) {
            Object again = outcome(method, receiver);
            if (first instanceof Throwable ? first.getClass() != again.getClass() : !first.equals(again)) {
                return "the outcome changed at call " + i + " from " + first + " to " + again;
            }
        }
        return first.toString().replaceAll(" @[0-9a-f]+", "");
    }

    static Object outcome(Method method, Object receiver) throws Exception {
        try {
            return method.invoke(null, receiver);
        } catch (InvocationTargetException e) {
            return e.getCause();
        }
    }
}
