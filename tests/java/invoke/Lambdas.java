// Lambdas and method references of each kind, with capture, boxing, bridges and serialisation.
import java.io.*;
import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class Lambdas {
    interface Marker {}
    interface Wide { double mix(byte b, long j, float f, char c); }

    private int state = 5;

    private int bump(int by) { return state += by; }

    Supplier<Boolean> viaSuper() { return () -> super.equals(this); }

    public static void main(String[] args) throws Exception {
        long big = 1L << 40;
        double half = 0.5;
        String text = "text";
        Wide wide = (b, j, f, c) -> b + j + f + c + big * half + text.length();
        System.out.println(wide.mix((byte) -1, 2, 3f, 'a'));

        Lambdas self = new Lambdas();
        IntUnaryOperator bound = self::bump;
        BiFunction<Lambdas, Short, Object> unbound = Lambdas::bump;
        ToLongFunction<String> widened = Integer::parseInt;
        Function<String, StringBuilder> constructor = StringBuilder::new;
        IntFunction<int[][]> arrays = int[][]::new;
        Function<List<?>, Integer> viaInterface = List::size;
        System.out.println(bound.applyAsInt(1) + " " + unbound.apply(self, (short) 2) + " " + widened.applyAsLong("-3") + " "
            + constructor.apply("abc").reverse() + " " + arrays.apply(4).length + " " + viaInterface.apply(List.of(1)) + " " + self.viaSuper().get());
        Function<Integer, Function<Integer, Integer>> curried = a -> b -> a * b;
        System.out.println(curried.apply(6).andThen(x -> x + 1).apply(7));

        Supplier<String> marked = (Supplier<String> & Marker & Serializable) () -> text + big;
        System.out.println((marked instanceof Marker) + " " + marked.getClass().isHidden() + " " + marked.getClass().getNestHost());
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(marked);
        System.out.println(((Supplier<?>) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).get());

        System.out.println(IntStream.range(0, 40).boxed().filter(x -> x % 3 != 0).flatMap(x -> Stream.of(x, -x)).sorted(Comparator.reverseOrder())
            .collect(Collectors.groupingBy(x -> x & 3, TreeMap::new, Collectors.mapping(String::valueOf, Collectors.joining("/")))).entrySet());
    }
}
