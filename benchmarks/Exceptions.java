// scale for -Xint: 0.07
/** Throwing and catching across frames, with and without stack traces: validation of untidy input. */
public class Exceptions {
    static class InvalidRecord extends Exception {
        InvalidRecord(String message, Throwable cause) { super(message, cause); }
    }

    static class Found extends RuntimeException {
        final int depth;

        Found(int depth) {
            super(null, null, false, false);
            this.depth = depth;
        }
    }

    static final String[] INPUT = {"12", "7", "oops", "40", "-3", "19", "88", "5"};
    static long closed;

    static int validate(String text) throws InvalidRecord {
        try {
            int value = Integer.parseInt(text);
            if (value < 0) throw new InvalidRecord("negative", null);
            return value;
        } catch (NumberFormatException e) {
            throw new InvalidRecord("not a number", e);
        } finally {
            closed++;
        }
    }

    static void search(int remaining, int depth) {
        if (remaining <= 1) throw new Found(depth);
        search(remaining / 2, depth + 1);
    }

    public static void main(String[] args) {
        double rounds = 3_000_000 * (args.length > 0 ? Double.parseDouble(args[0]) : 1);
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            try {
                search(validate(INPUT[round % INPUT.length]), 0);
            } catch (InvalidRecord e) {
                checksum += e.getMessage().length();
            } catch (Found found) {
                checksum += found.depth;
            }
        }
        System.out.println(checksum + closed);
    }
}
