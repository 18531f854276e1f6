use std::fs;

use crate::*;

/// The lines that both programs lay out alike: constants, instructions, tables and members.
fn comparable(listing: &str) -> Vec<String> {
    let lines = listing
        .lines()
        .filter(|line| line.starts_with("  "))
        .map(|line| (line, line.split_whitespace().collect::<Vec<_>>()));
    let is_number = |word: &str| word.trim_matches([':', '#']).parse::<i32>().is_ok();
    let alike = lines.filter(|(line, words)| match words[..] {
        [first, "=", ..] => first.starts_with('#'),
        [first, second, ..] if is_number(first) => {
            !second.starts_with('#') || words.get(2).is_some_and(|word| word.starts_with("REF_"))
        }
        [
            "descriptor:" | "flags:" | "line" | "Signature:" | "ConstantValue:" | "default:" | "this_class:",
            ..,
        ] => true,
        [first, ..] => {
            first.starts_with("stack=")
                || !line.starts_with("   ") && line.ends_with(';') && !line.contains("//")
        }
        [] => false,
    });
    alike.map(|(_, words)| words.join(" ")).collect()
}

#[test]
fn listings_have_what_javap_shows() {
    let names = "Zoo Zoo$Cage Zoo$Guard app.App$Method java.lang.Thread java.util.stream.Collectors java.util.regex.Pattern";
    let mut javap = jdk_tool("javap");
    javap.args(["-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8", "-c", "-v", "-p", "-cp", "classes"]);
    let expected = comparable(&Outcome::of(javap.args(names.split(' ')).current_dir(&*BUILT)).out);
    let ours = comparable(&bromo(&format!("disasm -cp classes {names}")).out);
    assert!(expected.len() > 10_000);
    for (ours, expected) in ours.iter().zip(&expected) {
        assert_eq!(ours, expected);
    }
    assert_eq!(ours.len(), expected.len());
}

#[test]
fn types_stand_before_each_instruction() {
    let listing = bromo("disasm classes/Zoo$Cage.class --method area --types").out;
    let expected = "
            stack: [java.lang.RuntimeException]
        57: astore_2
            stack: []  locals: [Zoo$Cage, int, java.lang.RuntimeException]
        58: ldc2_w ";
    assert!(listing.contains(expected) && listing.contains("stack: [long, _]\n"), "{listing}");
    assert!(!listing.contains("Constant pool") && !listing.contains("toString"), "{listing}");
}

#[test]
fn only_the_colours_are_escape_sequences() {
    let listing = bromo("disasm -cp classes Zoo.Cage").out;
    assert!(
        listing.contains(r#"@java.lang.Deprecated(since="\u001b[31m\"é\"")"#) && !listing.contains('\x1b'),
        "{listing}"
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_bromo"));
    command.args(["disasm", "-cp", "classes", "Zoo.Cage"]).env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
    let coloured = Outcome::of(command.current_dir(&*BUILT)).out;
    let parts: Vec<_> = coloured.split("\x1b[").collect();
    let stripped: String = parts[1..].iter().map(|part| part.split_once('m').unwrap().1).collect();
    assert_eq!(parts[0].to_owned() + &stripped, listing);
}

#[test]
fn a_damaged_class_is_listed_as_far_as_it_goes_or_is_named() {
    let (folder, good) = (scratch(), fs::read(BUILT.join("classes/Zoo$Cage.class")).unwrap());
    let mutant = |position: usize| {
        let mut bytes = good.clone();
        bytes[position] = bytes[position].wrapping_add(position as u8 | 1);
        (format!("C{position}.class"), bytes)
    };
    write_jar(&folder.path().join("mutants.jar"), (0..good.len()).map(mutant).collect());
    let listed = bromo_in(&folder, "disasm --types mutants.jar");
    let refused = listed.err.lines().filter(|line| line.starts_with("bromo: mutants.jar!/C")).count();
    assert_eq!(
        (listed.code, listed.out.matches("Classfile mutants.jar!/C").count() + refused),
        (2, good.len())
    );
    assert!(listed.out.contains("<bad constant"));

    bromo("disasm Absent").assert_refused("Absent is no file");
    bromo("disasm app.jar --method absent").assert_refused("no method absent");
}
