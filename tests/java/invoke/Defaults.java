// The maximally specific default method is selected, unless a class has the method (JVMS 5.4.6).
public class Defaults {
    interface Top {
        default String who() { return "Top" + mark(); }
        private String mark() { return "!"; }
        static String shared() { return "static"; }
    }
    interface Left extends Top { default String who() { return "Left<" + Top.super.who(); } }
    interface Right extends Top {}
    interface Other { default String who() { return "Other"; } }
    interface Again extends Left { String who(); }

    static class OnlyTop implements Right { String mark() { return "?"; } }
    static class Diamond implements Right, Left, Top {}
    static class Refined extends OnlyTop implements Left {}
    static class Plain { public String who() { return "Plain"; } }
    static class ClassWins extends Plain implements Left, Other {}
    static class Both implements Left, Other { public String who() { return Left.super.who() + "+" + Other.super.who(); } }
    static class ViaSuper extends Diamond { public String who() { return "ViaSuper<" + super.who(); } }
    static class ViaRight implements Right { public String who() { return "ViaRight<" + Right.super.who(); } }

    public static void main(String[] args) {
        Top[] all = {new OnlyTop(), new Diamond(), new Refined(), new ClassWins(), new Both(), new ViaSuper(), new ViaRight(), (Again) () -> "lambda"};
        for (Top top : all) {
            System.out.println(top.who() + (top instanceof Right right ? " " + right.who() : "") + (top instanceof OnlyTop only ? " " + only.who() : ""));
        }
        System.out.println(Top.shared());
    }
}
