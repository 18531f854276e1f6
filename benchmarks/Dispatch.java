import java.util.Random;

/** Interface and virtual calls with many receiver classes, in an evaluator of expression trees. */
public class Dispatch {
    interface Expression {
        int evaluate(int[] variables);
    }

    record Constant(int value) implements Expression {
        public int evaluate(int[] variables) { return value; }
    }

    record Variable(int index) implements Expression {
        public int evaluate(int[] variables) { return variables[index]; }
    }

    record Choice(Expression test, Expression even, Expression odd) implements Expression {
        public int evaluate(int[] variables) {
            return (test.evaluate(variables) % 2 == 0 ? even : odd).evaluate(variables);
        }
    }

    enum Operator {
        ADD { int apply(int a, int b) { return a + b; } },
        SUBTRACT { int apply(int a, int b) { return a - b; } },
        MULTIPLY { int apply(int a, int b) { return a * b; } },
        MAXIMUM { int apply(int a, int b) { return Math.max(a, b); } };

        abstract int apply(int a, int b);
    }

    record Binary(Operator operator, Expression left, Expression right) implements Expression {
        public int evaluate(int[] variables) {
            return operator.apply(left.evaluate(variables), right.evaluate(variables));
        }
    }

    static Expression generate(Random random, int depth) {
        if (depth == 0) return random.nextBoolean() ? new Constant(random.nextInt(100)) : new Variable(random.nextInt(3));
        Expression left = generate(random, depth - 1), right = generate(random, depth - 1);
        if (random.nextInt(5) == 0) return new Choice(generate(random, depth / 2), left, right);
        return new Binary(Operator.values()[random.nextInt(4)], left, right);
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        long checksum = 0;
        for (int round = 0; round < 60; round++) {
            Expression expression = generate(random, 8);
            for (int i = 0; i < 1500; i++) checksum += expression.evaluate(new int[] {i, round, i ^ round});
        }
        System.out.println(checksum);
    }
}
