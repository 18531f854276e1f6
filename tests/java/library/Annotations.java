// Run-time annotations on each kind of element, with every kind of value.
import java.lang.annotation.*;
import java.util.*;

public class Annotations {
    @Retention(RetentionPolicy.RUNTIME) @Inherited
    @interface Rich {
        int i() default 1;
        long j() default 1L << 40;
        float f() default 0.5f;
        double d() default -2;
        char c() default '字';
        String[] names() default {"a", "é"};
        Class<?> type() default int[].class;
        ElementType kind() default ElementType.FIELD;
        Tag tag() default @Tag("nested");
    }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Tags.class) @interface Tag { String value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Tags { Tag[] value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Typed { int value(); }
    @interface Invisible {}

    @Rich(i = 7, names = {}, type = String.class) @Invisible
    static class Base {
        @Tag("one") @Tag("two") List<@Typed(1) String> field;
        @Tag("constructor") Base() {}
        @Tag("method") @Typed(2) int method(int plain, @Tag("parameter") int marked) { return 0; }
    }
    static class Derived extends @Typed(3) Base {}
    record Point(@Tag("component") int x) {}

    public static void main(String[] args) throws Exception {
        Rich r = Derived.class.getAnnotation(Rich.class);
        System.out.println(List.of(r.i(), r.j(), r.f(), r.d(), r.c(), r.names().length, r.type(), r.kind(), r.tag()));
        System.out.println(Base.class.getAnnotations().length + " " + Derived.class.getDeclaredAnnotations().length + " " + Derived.class.getAnnotatedSuperclass());
        System.out.println(Arrays.toString((String[]) Rich.class.getMethod("names").getDefaultValue()));
        var field = Base.class.getDeclaredField("field");
        System.out.println(Arrays.toString(field.getAnnotationsByType(Tag.class)) + " " + field.getAnnotatedType());
        var method = Base.class.getDeclaredMethod("method", int.class, int.class);
        System.out.println(method.getAnnotation(Tag.class) + " " + Arrays.deepToString(method.getParameterAnnotations()) + " " + method.getAnnotatedReturnType());
        System.out.println(Base.class.getDeclaredConstructor().getAnnotation(Tag.class) + " " + Point.class.getRecordComponents()[0].getAnnotation(Tag.class));
        System.out.println(Arrays.toString(Runnable.class.getAnnotations()));
    }
}
