/** Takes numbers: so many calls of `work`, so many milliseconds of sleep, so many calls again, and so on. */
class Phases {
    static long sum;

    static void work(int amount) { sum += amount; }

    public static void main(String[] args) throws InterruptedException {
        for (int phase = 0; phase < args.length; phase++) {
            int count = Integer.parseInt(args[phase]);
            if (phase % 2 == 1) Thread.sleep(count);
            else for (int i = 0; i < count; i++) work(i);
        }
        System.out.println(sum);
    }
}
