// The incubating Vector API, which runs on its own scalar code.
// javac-flags: --add-modules jdk.incubator.vector
// flags: --add-modules=jdk.incubator.vector

import java.util.Arrays;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;

public class Vectors {
    public static void main(String[] args) {
        int[] numbers = new int[1001];
        Arrays.setAll(numbers, i -> i * i % 97 - 40);
        var species = IntVector.SPECIES_PREFERRED;
        long positive = 0;
        for (int i = 0; i < numbers.length; i += species.length()) {
            IntVector lanes = IntVector.fromArray(species, numbers, i, species.indexInRange(i, numbers.length));
            positive += lanes.mul(3).reduceLanes(VectorOperators.ADD, lanes.compare(VectorOperators.GT, 0));
        }
        System.out.println(positive);

        IntVector eight = IntVector.fromArray(IntVector.SPECIES_256, numbers, 5);
        System.out.println(eight.rearrange(VectorShuffle.iota(IntVector.SPECIES_256, 3, 1, true)));
        FloatVector floats = (FloatVector) eight.convert(VectorOperators.I2F, 0);
        System.out.println(floats.fma(floats, floats).abs().sqrt());
        System.out.println(eight.reinterpretAsBytes());
    }
}
