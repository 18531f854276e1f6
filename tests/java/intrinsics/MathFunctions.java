// Math may differ from StrictMath in the last place, but not in its special cases, nor from call to call.

import java.lang.reflect.Method;
import java.util.*;
import java.util.function.DoubleBinaryOperator;

public class MathFunctions {
    static final double[] EDGES = {
        Double.NaN, Double.longBitsToDouble(0x7ff0000000000001L), Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY,
        0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, 10, 1000, 1e22, Double.MAX_VALUE, Double.MIN_VALUE, -Double.MIN_VALUE
    };

    static void check(String name, DoubleBinaryOperator quick, DoubleBinaryOperator strict) {
        long sum = 0;
        for (double x : EDGES) {
            for (double y : EDGES) sum = sum * 31 + Float.hashCode((float) quick.applyAsDouble(x, y));
        }
        Random random = new Random(5);
        double first = quick.applyAsDouble(0.7, 0.3);
        int far = 0;
        for (int i = 0; i < 5000; i++) {
            double x = Math.scalb(random.nextDouble(), random.nextInt(16) - 8), y = random.nextDouble() * 20 - 10;
            double expected = strict.applyAsDouble(x, y);
            if (Math.abs(quick.applyAsDouble(x, y) - expected) > 2 * Math.ulp(expected)) far++;
        }
        System.out.println(name + " " + sum + " " + far + " " + (first == quick.applyAsDouble(0.7, 0.3)));
    }

    static Map<String, Method> strictFunctions() throws Exception {
        Map<String, Method> methods = new TreeMap<>();
        for (String name : "sin cos tan asin acos atan log log10 sinh cosh tanh expm1 log1p".split(" ")) {
            methods.put(name, StrictMath.class.getMethod(name, double.class));
        }
        for (String name : List.of("atan2", "IEEEremainder")) {
            methods.put(name, StrictMath.class.getMethod(name, double.class, double.class));
        }
        return methods;
    }

    public static void main(String[] args) throws Exception {
        check("sin", (x, y) -> Math.sin(x), (x, y) -> StrictMath.sin(x));
        check("cos", (x, y) -> Math.cos(x), (x, y) -> StrictMath.cos(x));
        check("tan", (x, y) -> Math.tan(x), (x, y) -> StrictMath.tan(x));
        check("exp", (x, y) -> Math.exp(x), (x, y) -> StrictMath.exp(x));
        check("log", (x, y) -> Math.log(x), (x, y) -> StrictMath.log(x));
        check("log10", (x, y) -> Math.log10(x), (x, y) -> StrictMath.log10(x));
        check("pow", Math::pow, StrictMath::pow);
        for (Method method : strictFunctions().values()) {
            long sum = 0;
            for (double x : EDGES) {
                Object[] arguments = method.getParameterCount() == 1 ? new Object[] {x} : new Object[] {x, 0.75};
                sum = sum * 31 + method.invoke(null, arguments).hashCode();
            }
            System.out.println(method.getName() + " " + sum);
        }
        // These angles lie very near multiples of a right angle.
        for (double x : new double[] {0x1.065c829d6873p39, 0x1.7512069b7430dp49, 0x1.4c96c11134d36p577}) {
            double[] quick = {Math.sin(x), Math.cos(x), Math.tan(x)}, strict = {StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x)};
            for (int i = 0; i < 3; i++) System.out.println(Math.abs(quick[i] - strict[i]) <= 2 * Math.ulp(strict[i]));
        }
        // These are exact by the specification.
        for (int n = 0; n <= 22; n++) System.out.println(Math.pow(10, n) + " " + Math.log10(Math.pow(10, n)));
    }
}
