// The natives of objects and classes. Each is asked twice, since the first call may find what the next one uses.

import java.lang.ref.WeakReference;
import java.util.*;

public class ClassQueries {
    static class Plain {
        Object copy() throws CloneNotSupportedException {
            return clone();
        }
    }

    private static final class Copyable extends Plain implements Cloneable {
        long number = -1;
        String text = "text";
    }

    public static void main(String[] args) throws Exception {
        Runnable lambda = () -> {};
        Class<?>[] classes = {
            Object.class, int.class, void.class, int[].class, Object[].class, List[][].class, List.class,
            ArrayList.class, Cloneable.class, Copyable.class, Copyable[].class, lambda.getClass()
        };
        Object[] objects = {null, "", new int[0], new ArrayList<?>[0][], new Copyable(), lambda};
        for (int round = 0; round < 2; round++) {
            for (Class<?> c : classes) {
                StringBuilder line = new StringBuilder(c.getSuperclass() + " " + c.getModifiers() + " ");
                for (boolean is : new boolean[] {c.isArray(), c.isPrimitive(), c.isInterface(), c.isHidden()}) line.append(is ? 1 : 0);
                for (Class<?> other : classes) line.append(c.isAssignableFrom(other) ? 1 : 0);
                for (Object object : objects) line.append(c.isInstance(object) ? 1 : 0);
                System.out.println(line);
            }
            Copyable original = new Copyable(), copy;
            int hash = original.hashCode();
            synchronized (original) {
                copy = (Copyable) original.copy();
                System.out.println(copy.number + copy.text + Thread.holdsLock(copy) + (copy.hashCode() == hash));
            }
            System.out.println(System.identityHashCode(null) + " " + (System.identityHashCode(original) == hash));
            WeakReference<Object> weak = new WeakReference<>(original);
            System.out.println(weak.refersTo(original) + " " + weak.refersTo(copy) + " " + weak.refersTo(null) + original.text);
            try {
                new Plain().copy();
            } catch (CloneNotSupportedException e) {
                System.out.println(e);
            }
            try {
                Object.class.isAssignableFrom(null);
            } catch (NullPointerException e) {
                System.out.println("null pointer");
            }
        }
    }
}
