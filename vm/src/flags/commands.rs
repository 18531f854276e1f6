//! `-XX:CompileCommand=ORDER,PATTERN[,VALUE]`, its file, and `-XX:CompileOnly=PATTERN,...`.

use std::fs;

use bromo_jit::{Command, Commands, MethodPattern, Order};

use super::values::Values;
use super::{print, words};

const ORDERS: [(&str, Order); 5] = [
    ("exclude", Order::Exclude),
    ("compileonly", Order::CompileOnly),
    ("inline", Order::Inline),
    ("dontinline", Order::DontInline),
    ("blackhole", Order::Blackhole),
];

/// The commands that only tune HotSpot's compilers.
const TUNING: &str = "BackgroundCompilation BlockLayoutByFrequency CompileThresholdScaling ControlIntrinsic \
    DisableIntrinsic IncrementalInlineForceCleanup MaxNodeLimit NoRTMLockEliding UseRTMLockEliding Vectorize";

#[derive(Debug)]
enum Line {
    Command(&'static str, Command),
    /// The commands after it are not echoed.
    Quiet,
    Nothing,
}

/// A line that cannot be followed gets a warning. JDK 17 goes on past those too, so files in use have them.
pub fn read(values: &Values) -> Commands {
    let given = |name| values.given(name).map_or("", |(value, _)| value.text());
    let file = match given("CompileCommandFile") {
        "" => Vec::new(),
        path => fs::read(path).unwrap_or_else(|error| {
            values.warn(&format!("cannot read the compile commands in {path}: {error}"));
            Vec::new()
        }),
    };
    let file = String::from_utf8_lossy(words::text_of(&file));
    let only: Vec<_> = given("CompileOnly").split([',', '\n']).filter_map(compile_only).collect();
    let lines = given("CompileCommand").lines().chain(only.iter().map(String::as_str)).chain(file.lines());

    let (mut commands, mut is_quiet) = (Vec::new(), false);
    for line in lines {
        match parse(line) {
            Ok(Line::Command(name, command)) => {
                if !is_quiet {
                    print(&format!(
                        "CompileCommand: {name} {} bool {name} = {}\n",
                        command.pattern, command.is_on
                    ));
                }
                commands.push(command);
            }
            Ok(Line::Quiet) => is_quiet = true,
            Ok(Line::Nothing) => {}
            Err(why) => values.warn(&format!("the compile command `{line}` has no effect: {why}")),
        }
    }
    Commands(commands)
}

/// In `CompileOnly`, the class or the method may be left out.
fn compile_only(pattern: &str) -> Option<String> {
    let class = if pattern.starts_with(['.', ':']) { "*" } else { "" };
    let method = if pattern.contains(['.', ':']) { "" } else { ".*" };
    (!pattern.is_empty()).then(|| format!("compileonly,{class}{pattern}{method}"))
}

fn parse(line: &str) -> Result<Line, &'static str> {
    // A descriptor is a word of its own, with or without a space before it.
    let line = line.split('#').next().unwrap_or_default().replacen('(', " (", 1);
    let mut words: Vec<_> = line.split([',', ' ', '\t', '\r']).filter(|word| !word.is_empty()).collect();
    let mut name = match *words {
        [] => return Ok(Line::Nothing),
        [word] if word.eq_ignore_ascii_case("quiet") => return Ok(Line::Quiet),
        _ => words.remove(0),
    };
    let (pattern, mut rest) = pattern(&words)?;
    // The older form is `option,PATTERN,NAME` or `option,PATTERN,TYPE,NAME,VALUE`.
    if name.eq_ignore_ascii_case("option") {
        (name, rest) = match rest {
            [_, name, _] => (*name, &rest[2..]),
            [name, rest @ ..] => (*name, rest),
            [] => return Err("it names no option"),
        };
    }
    let Some(&(name, order)) = ORDERS.iter().find(|order| order.0.eq_ignore_ascii_case(name)) else {
        let tunes = TUNING.split(' ').any(|known| known.eq_ignore_ascii_case(name));
        return if tunes { Ok(Line::Nothing) } else { Err("Bromo has no such command") };
    };
    let is_on = match rest {
        [] | ["true"] => true,
        ["false"] => false,
        _ => return Err("only true or false may follow the method"),
    };
    Ok(Line::Command(name, Command { order, pattern, is_on }))
}

/// Takes `a/b/C.m`, `a.b.C::m` or `a/b/C m`, and a descriptor if there is one. Also gives the words after those.
fn pattern<'a>(words: &'a [&'a str]) -> Result<(MethodPattern, &'a [&'a str]), &'static str> {
    const NO_METHOD: &str = "it needs a method, such as a/b/C.m or a.b.C::m";
    let (first, rest) = words.split_first().ok_or(NO_METHOD)?;
    let (class, method, rest) = match (first.split_once("::").or(first.rsplit_once('.')), rest) {
        (Some((class, method)), _) => (class, method, rest),
        (None, [method, rest @ ..]) => (*first, *method, rest),
        (None, []) => return Err(NO_METHOD),
    };
    let (descriptor, rest) = match rest {
        [descriptor, rest @ ..] if descriptor.starts_with('(') => (*descriptor, rest),
        _ => ("", rest),
    };
    if class.is_empty() || method.is_empty() {
        return Err(NO_METHOD);
    }
    if [class, method].iter().any(|name| name.trim_matches('*').contains('*')) || descriptor.contains('*') {
        return Err("a star may only begin or end the name of the class or the method");
    }
    let [class, descriptor] = [class, descriptor].map(|text| text.replace('.', "/"));
    Ok((MethodPattern { class, method: method.into(), descriptor }, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> String {
        match parse(line) {
            Ok(Line::Command(name, command)) => format!("{name} {} {}", command.pattern, command.is_on),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn a_method_has_several_spellings() {
        for line in [
            "exclude,a/b/C.m(La/D;)V",
            "Exclude a.b.C::m (La.D;)V\r",
            "exclude a/b/C m (La/D;)V # why",
            "option,a/b/C,m(La/D;)V,exclude",
            "option,a/b/C.m(La/D;)V,bool,exclude,true",
        ] {
            assert_eq!(parsed(line), "exclude a/b/C.m(La/D;)V true", "{line}");
        }
        assert_eq!(parsed("inline,*C::<init>,false"), "inline *C.<init> false");
        let only = ["a/C", "::m", "a.C::m"].map(|pattern| parsed(&compile_only(pattern).unwrap()));
        assert_eq!(only, ["compileonly a/C.* true", "compileonly *.m true", "compileonly a/C.m true"]);
    }

    #[test]
    fn only_tuning_is_left_out_in_silence() {
        for line in ["", " # exclude,C.m", "MaxNodeLimit,C.m,100", "option,C::m,Vectorize"] {
            assert_eq!(parsed(line), "Ok(Nothing)", "{line}");
        }
        for line in [
            "exclude",
            "exclude,C",
            "exclude,C.",
            "exclude,a*C.m",
            "exclude,C.m,no",
            "print,C.m",
            "option,C.m",
        ] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
