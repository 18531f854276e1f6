// Static, private and super calls are bound without a look at the receiver's class.
public class StaticHiding {
    static class Parent {
        static String kind() { return "Parent.kind"; }

        private String secret() { return "Parent.secret"; }

        String reveal() { return secret(); }

        String name() { return "Parent.name"; }
    }

    static class Child extends Parent {
        static String kind() { return "Child.kind"; }

        String secret() { return "Child.secret"; }

        @Override String name() { return "Child.name, then " + super.name(); }
    }

    @SuppressWarnings("static")
    public static void main(String[] args) {
        Child child = new Child();
        Parent parent = child;
        System.out.println("static, as a Child:  " + child.kind());
        System.out.println("static, as a Parent: " + parent.kind());
        System.out.println("private:             " + child.reveal());
        System.out.println("virtual and super:   " + parent.name());
    }
}
