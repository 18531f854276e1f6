import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.*;
import java.io.File;
import java.math.BigDecimal;
import java.util.*;
import java.util.stream.IntStream;

public class Drawings {
    @JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "kind")
    @JsonSubTypes({@JsonSubTypes.Type(Circle.class), @JsonSubTypes.Type(Label.class)})
    interface Shape {}

    record Circle(double radius, Colour colour) implements Shape {}

    record Label(@JsonProperty("says") String text, Map<String, BigDecimal> sizes) implements Shape {}

    enum Colour { RED, GREEN, BLUE }

    /** Its properties come out in the order in which reflection lists the fields. */
    static class Drawing {
        public long id;
        private byte[] thumbnail;
        public List<Shape> shapes = new ArrayList<>();

        public byte[] getThumbnail() { return thumbnail; }
    }

    static Drawing drawing(int id) {
        var random = new Random(id);
        var drawing = new Drawing();
        drawing.id = random.nextLong();
        random.nextBytes(drawing.thumbnail = new byte[12]);
        drawing.shapes.add(new Circle(random.nextGaussian(), Colour.values()[id % 3]));
        drawing.shapes.add(new Label("№ " + id + " \"😀\"", Map.of("width", BigDecimal.valueOf(id, 2))));
        return drawing;
    }

    public static void main(String[] args) throws Exception {
        var mapper = new ObjectMapper();
        List<Drawing> drawings = IntStream.range(0, 5000).mapToObj(Drawings::drawing).toList();
        for (int round = 0; round < 10; round++) {
            drawings = mapper.readValue(mapper.writeValueAsBytes(drawings), new TypeReference<>() {});
        }
        var file = new File("out/drawings.json");
        mapper.writerWithDefaultPrettyPrinter().writeValue(file, drawings);
        System.out.println(mapper.readTree(file).at("/4321/shapes"));
        try {
            mapper.readValue("{\"kind\": \"Circle\", \"colour\": \"PINK\"}", Shape.class);
        } catch (JsonMappingException e) {
            System.out.println(e.getPathReference());
        }
    }
}
