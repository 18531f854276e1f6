// scale for -Xint: 0.04
/** Double arithmetic on fields, arrays and locals: gravity, a matrix product and the Mandelbrot set. */
public class FloatingPoint {
    static class Body {
        double x, y, vx, vy, mass;
    }

    static void step(Body[] bodies, double dt) {
        for (Body a : bodies) {
            for (Body b : bodies) {
                double dx = b.x - a.x, dy = b.y - a.y, squared = dx * dx + dy * dy + 0.01;
                double pull = b.mass * dt / (squared * Math.sqrt(squared));
                a.vx += dx * pull;
                a.vy += dy * pull;
            }
        }
        for (Body body : bodies) {
            body.x += body.vx * dt;
            body.y += body.vy * dt;
        }
    }

    static double[][] multiply(double[][] a, double[][] b) {
        double[][] product = new double[a.length][b[0].length];
        for (int i = 0; i < a.length; i++) {
            for (int k = 0; k < b.length; k++) {
                for (int j = 0; j < b[k].length; j++) product[i][j] += a[i][k] * b[k][j];
            }
        }
        return product;
    }

    static int escapeTime(double re, double im) {
        double x = 0, y = 0;
        int steps = 0;
        for (; steps < 200 && x * x + y * y < 4; steps++) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
        }
        return steps;
    }

    public static void main(String[] args) {
        double rounds = 380 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Body[] bodies = new Body[20];
        for (int i = 0; i < bodies.length; i++) {
            bodies[i] = new Body();
            bodies[i].x = i % 5;
            bodies[i].y = i / 5;
            bodies[i].mass = 1 + i * 0.1;
        }
        double[][] image = new double[100][100];
        double checksum = 0;
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < 1000; i++) step(bodies, 0.001);
            for (int i = 0; i < 100; i++) {
                for (int j = 0; j < 100; j++) image[i][j] = escapeTime(i / 40.0 - 2, j / 50.0 - 1 + round % 100 * 0.001) / 200.0;
            }
            checksum += bodies[0].x + multiply(image, image)[50][50];
        }
        System.out.println(checksum);
    }
}
