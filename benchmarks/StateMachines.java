// scale for -Xint: 0.01
import java.util.Random;

/** Switches on enums, characters, strings and opcodes: a scanner of source text and a stack machine. */
public class StateMachines {
    enum State { START, WORD, NUMBER, STRING, ESCAPE, SLASH, COMMENT }

    static int weight(String word) {
        return switch (word) {
            case "if", "else" -> 2;
            case "while", "for" -> 3;
            case "return" -> 5;
            case "int", "long", "void" -> 7;
            default -> 1;
        };
    }

    static long scan(String text) {
        State state = State.START;
        long checksum = 0;
        for (int at = 0, start = 0; at < text.length(); at++) {
            char c = text.charAt(at);
            switch (state) {
                case START -> {
                    start = at;
                    switch (c) {
                        case ' ', '\t', '\n' -> {}
                        case '"' -> state = State.STRING;
                        case '/' -> state = State.SLASH;
                        case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> state = State.NUMBER;
                        case '(', ')', '{', '}', ';', '=', '+', '<' -> checksum = checksum * 3 + c;
                        default -> state = State.WORD;
                    }
                }
                case WORD, NUMBER -> {
                    if (Character.isLetterOrDigit(c)) continue;
                    checksum += state == State.WORD ? weight(text.substring(start, at)) : at - start;
                    state = State.START;
                    at--;
                }
                case STRING -> state = c == '"' ? State.START : c == '\\' ? State.ESCAPE : state;
                case ESCAPE -> state = State.STRING;
                case SLASH -> state = c == '/' ? State.COMMENT : State.START;
                case COMMENT -> state = c == '\n' ? State.START : state;
            }
        }
        return checksum;
    }

    static final int PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MULTIPLY = 4, XOR = 5, SHIFT = 6, AND = 7, COPY = 8, IF_ZERO = 9, JUMP = 10, HALT = 11;

    /** Stirs variable 1 as many times as variable 0 says. */
    static final int[] PROGRAM = {
        LOAD, 0, IF_ZERO, 39,
        LOAD, 1, PUSH, 1103515245, MULTIPLY, LOAD, 0, ADD, COPY, PUSH, 13, SHIFT, XOR, COPY, STORE, 1,
        PUSH, 7, AND, IF_ZERO, 0,
        LOAD, 0, PUSH, -1, ADD, STORE, 0, LOAD, 2, LOAD, 1, XOR, JUMP, 42,
        LOAD, 2, HALT,
        STORE, 2, JUMP, 0,
    };

    static int execute(int[] code, int... variables) {
        int[] stack = new int[8];
        for (int pc = 0, top = -1; ; ) {
            switch (code[pc++]) {
                case PUSH -> stack[++top] = code[pc++];
                case LOAD -> stack[++top] = variables[code[pc++]];
                case STORE -> variables[code[pc++]] = stack[top--];
                case ADD -> stack[--top] += stack[top + 1];
                case MULTIPLY -> stack[--top] *= stack[top + 1];
                case XOR -> stack[--top] ^= stack[top + 1];
                case SHIFT -> stack[--top] >>>= stack[top + 1];
                case AND -> stack[--top] &= stack[top + 1];
                case COPY -> stack[++top] = stack[top - 1];
                case IF_ZERO -> pc = stack[top--] == 0 ? code[pc] : pc + 1;
                case JUMP -> pc = code[pc];
                case HALT -> { return stack[top]; }
                default -> throw new IllegalStateException("no such opcode at " + pc);
            }
        }
    }

    static final String[] LINES = {
        "int total = 0;\n", "for (int i = 0; i < count; i = i + 1) {\n", "\treturn total / 1024 + offset;\n", "} else {\n",
        "// Nothing here is a token.\n", "if (name < limit) print(\"a \\\"quoted\\\" text\");\n", "while (ready) { wait(250); }\n",
    };

    public static void main(String[] args) {
        double rounds = 2600 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        Random random = new Random(1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            StringBuilder text = new StringBuilder();
            for (int i = 0; i < 1000; i++) text.append(LINES[random.nextInt(LINES.length)]);
            checksum = checksum * 31 + scan(text.toString()) + execute(PROGRAM, 4000, round, 0);
        }
        System.out.println(checksum);
    }
}
