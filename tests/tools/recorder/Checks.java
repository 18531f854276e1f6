import java.io.IOException;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** What the programs share. Each prints the names of the parts that it has finished. */
public class Checks {
    @Name("shop.Order")
    static class Order extends Event {
        int number;
        String customer;
        Class<?> kind;
        Thread clerk;
    }

    static void order(int number, String customer) {
        Order order = new Order();
        order.number = number;
        order.customer = customer;
        order.kind = StringBuilder.class;
        order.clerk = Thread.currentThread();
        order.commit();
    }

    static void same(Object found, Object expected) {
        if (!Objects.equals(found, expected)) throw new AssertionError(found + " is not " + expected);
    }

    static void check(boolean holds, Object subject) {
        if (!holds) throw new AssertionError(subject);
    }

    static List<RecordedEvent> dump(Recording recording) throws IOException {
        Path file = Path.of("dump.jfr");
        recording.dump(file);
        return RecordingFile.readAllEvents(file);
    }

    static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream().filter(event -> event.getEventType().getName().equals(name)).collect(Collectors.toList());
    }

    /** The one event of that name which has this value. */
    static RecordedEvent only(List<RecordedEvent> events, String name, String field, Object value) {
        List<RecordedEvent> found = new ArrayList<>(named(events, name));
        found.removeIf(event -> !value.equals(event.getValue(field)));
        check(found.size() == 1, name + " with " + field + " = " + value + ": " + found);
        return found.get(0);
    }

    static List<String> methods(RecordedEvent event) {
        return event.getStackTrace().getFrames().stream().map(frame -> frame.getMethod().getName()).collect(Collectors.toList());
    }

    static void awaitState(Thread thread, Thread.State state) {
        while (thread.getState() != state) Thread.yield();
    }
}
