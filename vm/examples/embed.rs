//! Calls Java from Rust, and Rust from Java: `cargo run -p bromo-vm --example embed`.

use std::error::Error;

use bromo_vm::{Object, Options, Value, Vm};

fn main() -> Result<(), Box<dyn Error>> {
    let classes = tempfile::tempdir()?;
    let classes = classes.path().to_str().ok_or("the temporary folder's name is not UTF-8")?;
    let mut options = Options::from_flags(["-Xmx256m"])?;
    options.properties.push(("java.class.path".into(), classes.into()));
    let vm = Vm::start(options)?;

    // The JDK's compiler runs in this VM too.
    let arguments = format!("-d\n{classes}\n{}/examples/Greeter.java", env!("CARGO_MANIFEST_DIR"));
    let lines: Object = vm.class("java.util.regex.Pattern")?.call(
        "compile",
        "(Ljava/lang/String;)Ljava/util/regex/Pattern;",
        &["\n".into()],
    )?;
    let arguments: Value =
        lines.call("split", "(Ljava/lang/CharSequence;)[Ljava/lang/String;", &[arguments.into()])?;
    let status: i32 =
        vm.class("com.sun.tools.javac.Main")?.call("compile", "([Ljava/lang/String;)I", &[arguments])?;
    assert_eq!(status, 0);

    const TEXT_TO_TEXT: &str = "(Ljava/lang/String;)Ljava/lang/String;";
    let class = vm.class("Greeter")?;
    class.define_native("shout", TEXT_TO_TEXT, |mut arguments| {
        Ok(String::try_from(arguments.remove(0))?.to_uppercase().into())
    })?;
    let greeter = class.construct("(Ljava/lang/String;)V", &["Hello".into()])?;
    for name in ["world", " "] {
        let greeter = greeter.clone();
        match std::thread::spawn(move || greeter.call::<String>("greet", TEXT_TO_TEXT, &[name.into()]))
            .join()
            .expect("it does not panic")
        {
            Ok(greeting) => println!("{greeting}"),
            Err(exception) => println!("{exception}"),
        }
    }
    Ok(vm.shut_down()?)
}
