// release: 25
// The access modes of a VarHandle refuse reflection.
import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.reflect.InvocationTargetException;

public class ReflectedAccess {
    public static void main(String[] args) throws Exception {
        VarHandle handle = MethodHandles.arrayElementVarHandle(int[].class);
        for (String name : new String[] {"get", "setRelease", "compareAndSet"}) {
            try {
                VarHandle.class.getMethod(name, Object[].class).invoke(handle, (Object) new Object[0]);
            } catch (InvocationTargetException e) {
                System.out.println(e.getCause());
            }
        }
    }
}
