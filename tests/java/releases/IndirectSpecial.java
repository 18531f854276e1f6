// release: 25
// `invokespecial` may name any superclass, but only a direct superinterface, whatever the kind of its constant.
import static java.lang.constant.ConstantDescs.*;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.invoke.MethodHandles;

public class IndirectSpecial {
    interface Far { default void act() {} }

    static class Grandparent implements Far {}

    static class Parent extends Grandparent {}

    public static void main(String[] args) throws Exception {
        for (String named : new String[] {"Far", "Grandparent"}) {
            for (boolean asInterface : new boolean[] {false, true}) {
                ClassDesc self = ClassDesc.of("Child" + named + asInterface), owner = ClassDesc.of("IndirectSpecial$" + named);
                byte[] bytes = ClassFile.of().build(self, type -> type.withSuperclass(ClassDesc.of("IndirectSpecial$Parent"))
                    .withMethodBody("call", MTD_void, 0, code -> code.aload(0).invokespecial(owner, "act", MTD_void, asInterface).return_()));
                try {
                    System.out.println(MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(bytes)));
                } catch (VerifyError error) {
                    System.out.println(error.getMessage().lines().findFirst().get());
                }
            }
        }
    }
}
