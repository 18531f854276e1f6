import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

/** Retransforms a class that has frames, compiled code, and users of every kind. */
public class Running {
    @Retention(RetentionPolicy.RUNTIME)
    @java.lang.annotation.Target({ElementType.TYPE_USE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER})
    @interface Note {
        String value();

        long[] numbers() default {};

        Retention nested() default @Retention(RetentionPolicy.CLASS);
    }

    @Note("v1 class")
    static class Target implements Supplier<String> {
        static int state = 7;

        @Note(value = "v1 field", numbers = {1, 2}, nested = @Retention(RetentionPolicy.SOURCE))
        java.util.List<@Note("v1 type") String> list;

        Target(@Note("v1 parameter") int unused) {}

        @Note("v1 method")
        static String text() {
            return "v1";
        }

        @Override
        public String get() {
            return "v1 virtual";
        }

        static Supplier<String> lambda() {
            return () -> "v1 lambda";
        }

        static String around(Agent.Action action) throws Throwable {
            action.run();
            return "frame of v1 calls " + text();
        }

        static String spin(CountDownLatch started) {
            for (int i = 0; i < 200_000; i++) state += text().length() - 2;
            String first = text();
            started.countDown();
            while (text().equals(first)) Thread.onSpinWait();
            return "loop of v1 sees " + text();
        }
    }

    static class Child extends Target {
        Child() {
            super(0);
        }
    }

    static int hot(Supplier<String> supplier) {
        int sum = 0;
        for (int i = 0; i < 200_000; i++) sum += Target.text().charAt(1) - '0' + supplier.get().charAt(1) - '0';
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Method method = Target.class.getDeclaredMethod("text");
        MethodHandle handle = MethodHandles.lookup().findStatic(Target.class, "text", MethodType.methodType(String.class));
        Supplier<String> child = new Child(), lambda = Target.lambda();
        Agent.Action show = () -> {
            System.out.println(hot(child) + " " + child.get() + ", " + lambda.get() + ", " + Target.lambda().get());
            System.out.println(method.invoke(null) + " " + (String) handle.invokeExact() + " " + Target.state++);
            System.out.println(Target.class.getAnnotation(Note.class).value());
            System.out.println(Target.class.getDeclaredMethod("text").getAnnotation(Note.class).value());
            var field = Target.class.getDeclaredField("list");
            Note note = field.getAnnotation(Note.class);
            System.out.println(note.value() + " " + note.numbers()[1] + " " + note.nested().value());
            System.out.println(field.getAnnotatedType());
            System.out.println(Target.class.getDeclaredConstructor(int.class).getParameterAnnotations()[0][0]);
        };
        show.run();

        CountDownLatch started = new CountDownLatch(1);
        Thread spinner = new Thread(() -> System.out.println(Target.spin(started)));
        spinner.start();
        started.await();
        var transformer = Agent.transformer("Running$Target", bytes -> Agent.replace(bytes, "v1", "v2"));
        Agent.get().addTransformer(transformer, true);
        System.out.println(Target.around(() -> {
            Agent.get().retransformClasses(Target.class);
            spinner.join();
            System.gc();
        }));
        show.run();

        Agent.get().removeTransformer(transformer);
        System.out.println(Target.around(() -> Agent.get().retransformClasses(Target.class)));
        show.run();
    }
}
