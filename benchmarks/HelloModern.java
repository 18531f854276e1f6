import java.util.List;
import java.util.stream.Collectors;

/** Start-up with what links call sites at run time: a lambda, a stream, a record, concatenation and a format. */
public class HelloModern {
    record Greeting(String name, int times) {}

    public static void main(String[] args) {
        List<Greeting> greetings = List.of(new Greeting("world", 1), new Greeting("nobody", 0), new Greeting("moon", 2));
        String names = greetings.stream().filter(greeting -> greeting.times() > 0).map(Greeting::name).collect(Collectors.joining(" and "));
        System.out.println("Hello, " + names + ", from " + greetings.get(args.length));
        System.out.println(String.format("%d greetings, %.1f each", greetings.size(), 1.0));
    }
}
