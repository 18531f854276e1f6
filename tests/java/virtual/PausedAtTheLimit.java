// A virtual thread waits for a monitor at the end of its stack, in optimised code that stands for two large frames.
// release: 25 (only there does it pause for a monitor)
// no-stress: each overflow would be collected through
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.*;
import java.lang.constant.*;
import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;

public class PausedAtTheLimit {
    static final Object LOCK = new Object();
    static final Runnable LARGE = large();
    static int entries;
    static boolean isDone;

    static void enter() {
        synchronized (LOCK) {
            entries++;
        }
    }

    /** Its `run` calls `enter` through two methods of 900 slots each. */
    static Runnable large() {
        ClassDesc self = ClassDesc.of("Large"), host = ClassDesc.of("PausedAtTheLimit");
        Consumer<CodeBuilder> widen = code -> code.iconst_0().istore(900);
        byte[] bytes = ClassFile.of().build(self, file -> file
                .withInterfaceSymbols(ClassDesc.of("java.lang.Runnable"))
                .withMethodBody(INIT_NAME, MTD_void, ClassFile.ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_())
                .withMethodBody("run", MTD_void, ClassFile.ACC_PUBLIC, code -> code.invokestatic(self, "outer", MTD_void).return_())
                .withMethodBody("outer", MTD_void, ClassFile.ACC_STATIC,
                        widen.andThen(code -> code.invokestatic(self, "inner", MTD_void).return_()))
                .withMethodBody("inner", MTD_void, ClassFile.ACC_STATIC,
                        widen.andThen(code -> code.invokestatic(host, "enter", MTD_void).return_())));
        try {
            return (Runnable) MethodHandles.lookup().defineClass(bytes).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void overflow() {
        try {
            overflow();
        } catch (StackOverflowError e) {
            LARGE.run();
            isDone = true;
        }
    }

    static void contend(Runnable work) throws InterruptedException {
        Thread thread;
        synchronized (LOCK) {
            thread = Thread.ofVirtual().start(work);
            while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(5);
        }
        System.out.println("ended: " + thread.join(java.time.Duration.ofSeconds(30)));
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 100_000; i++) LARGE.run();
        // What a pause runs is linked while there is room for that.
        contend(LARGE);
        contend(PausedAtTheLimit::overflow);
        System.out.println(isDone + " " + entries);
    }
}
