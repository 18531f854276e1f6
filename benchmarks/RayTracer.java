// scale for -Xint: 0.004
import java.util.ArrayList;
import java.util.List;

/** Ray tracing with immutable vectors: floating point in small objects that seldom outlive a call. */
public class RayTracer {
    record Vector(double x, double y, double z) {
        Vector plus(Vector other) { return new Vector(x + other.x, y + other.y, z + other.z); }

        Vector minus(Vector other) { return plus(other.times(-1)); }

        Vector times(double factor) { return new Vector(x * factor, y * factor, z * factor); }

        double dot(Vector other) { return x * other.x + y * other.y + z * other.z; }

        Vector unit() { return times(1 / Math.sqrt(dot(this))); }
    }

    record Ray(Vector origin, Vector direction) {
        Vector at(double distance) { return origin.plus(direction.times(distance)); }
    }

    record Hit(Shape shape, double distance) {}

    interface Shape {
        /** How far along the ray it lies; not positive if the ray misses. */
        double distance(Ray ray);

        Vector normal(Vector point);

        Vector colour(Vector point);
    }

    record Sphere(Vector centre, double radius, Vector paint) implements Shape {
        public double distance(Ray ray) {
            Vector offset = centre.minus(ray.origin);
            double along = offset.dot(ray.direction), square = radius * radius - offset.dot(offset) + along * along;
            return square < 0 ? -1 : along - Math.sqrt(square);
        }

        public Vector normal(Vector point) { return point.minus(centre).unit(); }

        public Vector colour(Vector point) { return paint; }
    }

    record Floor(double height) implements Shape {
        public double distance(Ray ray) { return ray.direction.y < 0 ? (height - ray.origin.y) / ray.direction.y : -1; }

        public Vector normal(Vector point) { return new Vector(0, 1, 0); }

        public Vector colour(Vector point) {
            return (int) (Math.floor(point.x) + Math.floor(point.z)) % 2 == 0 ? new Vector(1, 1, 1) : new Vector(0.1, 0.1, 0.1);
        }
    }

    final List<Shape> shapes = new ArrayList<>();
    final Vector[] lights = {new Vector(-5, 8, -2), new Vector(6, 5, 0)};

    Hit nearest(Ray ray) {
        Hit nearest = null;
        for (Shape shape : shapes) {
            double distance = shape.distance(ray);
            if (distance > 1e-6 && (nearest == null || distance < nearest.distance)) nearest = new Hit(shape, distance);
        }
        return nearest;
    }

    Vector trace(Ray ray, int bounces) {
        Hit hit = nearest(ray);
        if (hit == null) return new Vector(0.2, 0.3, 0.5);
        Vector point = ray.at(hit.distance), normal = hit.shape.normal(point), colour = new Vector(0, 0, 0);
        for (Vector light : lights) {
            Vector toLight = light.minus(point).unit();
            if (nearest(new Ray(point, toLight)) == null) {
                colour = colour.plus(hit.shape.colour(point).times(0.5 * Math.max(0, normal.dot(toLight))));
            }
        }
        if (bounces == 0) return colour;
        Vector mirrored = ray.direction.minus(normal.times(2 * normal.dot(ray.direction)));
        return colour.plus(trace(new Ray(point, mirrored), bounces - 1).times(0.4));
    }

    static int channel(double value) { return (int) Math.min(255, value * 255); }

    public static void main(String[] args) {
        double rounds = 1100 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        RayTracer scene = new RayTracer();
        scene.shapes.add(new Floor(-1));
        for (int i = 0; i < 12; i++) {
            scene.shapes.add(new Sphere(new Vector(i % 4 * 2 - 3, i % 3 * 0.5, 5 + i / 4 * 2), 0.8, new Vector(i / 12.0, 0.5, 1 - i / 12.0)));
        }
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            Vector eye = new Vector(round % 100 * 0.02 - 1, 1, 0);
            for (int y = 0; y < 48; y++) {
                for (int x = 0; x < 48; x++) {
                    Vector colour = scene.trace(new Ray(eye, new Vector(x / 48.0 - 0.5, 0.3 - y / 48.0, 1).unit()), 3);
                    checksum = checksum * 31 + (channel(colour.x) << 16 | channel(colour.y) << 8 | channel(colour.z));
                }
            }
        }
        System.out.println(checksum);
    }
}
