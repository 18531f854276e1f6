// scale for -Xint: 0.03
import java.util.Random;

/** Numerical kernels: a Fourier transform, Gaussian elimination, relaxation, a sparse product and a simulation. */
public class Numerics {
    static void fourier(double[] re, double[] im) {
        int n = re.length, shift = Integer.numberOfLeadingZeros(n) + 1;
        for (int i = 0; i < n; i++) {
            int j = Integer.reverse(i) >>> shift;
            if (i < j) {
                double r = re[i], m = im[i];
                re[i] = re[j];
                im[i] = im[j];
                re[j] = r;
                im[j] = m;
            }
        }
        for (int half = 1; half < n; half *= 2) {
            for (int k = 0; k < half; k++) {
                double cos = Math.cos(Math.PI * k / half), sin = -Math.sin(Math.PI * k / half);
                for (int a = k; a < n; a += 2 * half) {
                    int b = a + half;
                    double r = re[b] * cos - im[b] * sin, m = re[b] * sin + im[b] * cos;
                    re[b] = re[a] - r;
                    im[b] = im[a] - m;
                    re[a] += r;
                    im[a] += m;
                }
            }
        }
    }

    static double logDeterminant(double[][] rows) {
        double result = 0;
        for (int column = 0; column < rows.length; column++) {
            int best = column;
            for (int i = column + 1; i < rows.length; i++) {
                if (Math.abs(rows[i][column]) > Math.abs(rows[best][column])) best = i;
            }
            double[] pivot = rows[best];
            rows[best] = rows[column];
            rows[column] = pivot;
            result += Math.log(Math.abs(pivot[column]));
            for (int i = column + 1; i < rows.length; i++) {
                double[] row = rows[i];
                double factor = row[column] / pivot[column];
                for (int j = column; j < row.length; j++) row[j] -= factor * pivot[j];
            }
        }
        return result;
    }

    static void relax(double[][] grid) {
        for (int i = 1; i < grid.length - 1; i++) {
            for (int j = 1; j < grid[i].length - 1; j++) {
                grid[i][j] = 0.3 * (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) - 0.2 * grid[i][j];
            }
        }
    }

    record Sparse(int[] starts, int[] columns, float[] values) {
        float[] times(float[] vector) {
            float[] product = new float[starts.length - 1];
            for (int row = 0; row < product.length; row++) {
                for (int at = starts[row]; at < starts[row + 1]; at++) product[row] += values[at] * vector[columns[at]];
            }
            return product;
        }
    }

    static double optionPrice(Random random, int paths) {
        double total = 0;
        for (int i = 0; i < paths; i++) total += Math.max(0, 100 * Math.exp(0.03 + 0.2 * random.nextGaussian()) - 105);
        return total / paths;
    }

    public static void main(String[] args) {
        double rounds = 1300 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        Sparse sparse = new Sparse(new int[1001], new int[8000], new float[8000]);
        for (int i = 0; i < 8000; i++) {
            sparse.starts[i / 8 + 1] = i + 1;
            sparse.columns[i] = random.nextInt(1000);
            sparse.values[i] = random.nextFloat() / 4;
        }
        double[] signal = random.doubles(4096).toArray();
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            double[] re = signal.clone(), im = new double[re.length];
            fourier(re, im);
            double[][] grid = new double[100][100];
            for (int i = 0; i < 10_000; i++) grid[i / 100][i % 100] = signal[(i * (i / 100 + 1) + round) % 4093];
            for (int i = 0; i < 5; i++) relax(grid);
            float[] vector = new float[1000];
            vector[round % 1000] = 1000;
            for (int i = 0; i < 20; i++) vector = sparse.times(vector);
            // Rounded, because the last bit of sin, log and exp may differ between virtual machines.
            checksum = checksum * 31 + Math.round(Math.hypot(re[7], im[7]) + logDeterminant(grid) + vector[0] + optionPrice(random, 2000));
        }
        System.out.println(checksum);
    }
}
