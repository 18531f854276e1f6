// A class that depends on preview features, with a `main` that is not static.
// release: 21 to 21 (a preview belongs to one release)
// javac-flags: --enable-preview --release 21
// flags: --enable-preview

public class PreviewMain {
    static final ScopedValue<String> NAME = ScopedValue.newInstance();

    void main(String[] args) {
        ScopedValue.where(NAME, "bound").run(() -> System.out.println(NAME.get() + " " + args.length));
    }
}
