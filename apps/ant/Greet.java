import org.apache.commons.cli.*;

public class Greet {
    public static void main(String[] args) throws ParseException {
        Options options = new Options().addOption("n", "name", true, "whom to greet");
        System.out.println("@GREETING@, " + new DefaultParser().parse(options, args).getOptionValue("n"));
        new HelpFormatter().printHelp("greet", options);
    }
}
