//! Each shell reads its script, and is asked to complete some lines.

use std::fs;
use std::io::ErrorKind;
use std::process::Command;

use crate::usage::Usage;

/// Each driver takes a line, and prints its completions.
///
/// This one does readline's part: it breaks words at colons, and falls back on the names of files.
const BASH: &str = r#"
    source ./_bromo
    compopt() { :; }
    COMP_LINE=$1 COMP_POINT=${#1}
    read -ra COMP_WORDS <<<"${1//:/ : }"
    [[ $1 == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    read -r _ _ _ _ function _ < <(complete -p bromo)
    $function bromo "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    word=${1##* }
    for reply in "${COMPREPLY[@]}"; do echo "${word%"${word##*:}"}$reply"; done
    ((${#COMPREPLY[@]})) || compgen -f -- "$word"
"#;

/// zsh completes only on a terminal. There Tab inserts the one match, and saves the last word.
const ZSH: &str = r#"
    print -r 'fpath=($PWD $fpath); autoload compinit; compinit -u -D
        save() { zle expand-or-complete; words=(${=BUFFER}); print -r -- $words[-1] >saved; exit }
        zle -N save; bindkey -e "^I" save; print ready' >setup
    zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell 'source ./setup'
    zpty -r shell seen '*ready*'
    zpty -n -w shell "$1"$'\t'
    zpty -r shell >&2
    cat saved
"#;

const FISH: &str = "source ./_bromo; complete -C $argv[1] | string split -f1 \\t";

const CASES: [(&str, &str); 15] = [
    ("bromo ver", "verify"),
    ("bromo tra", "trace"),
    ("bromo Hel", "Hello.java"),
    ("bromo -Xint Hel", "Hello.java"),
    ("bromo -Xsho", "-XshowSettings"),
    ("bromo -ea -classp", "-classpath"),
    ("bromo --add-op", "--add-opens"),
    ("bromo -XX:MaxRAMP", "-XX:MaxRAMPercentage="),
    ("bromo disasm --ty", "--types"),
    ("bromo check -cp Hel", "Hello.java"),
    ("bromo prof", "profile"),
    ("bromo profile --all", "--alloc"),
    ("bromo trace --js", "--json"),
    ("bromo trace Hel", "Hello.java"),
    ("bromo verify Hel", "Hello.java"),
];

/// `arguments` come before the line.
fn check(shell: &str, script: &str, arguments: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("_bromo"), script).unwrap();
    fs::write(folder.path().join("Hello.java"), "").unwrap();
    for (line, expected) in CASES {
        let mut command = Command::new(shell);
        command.args(arguments).arg(line).current_dir(&folder).env("HOME", folder.path());
        let output = match command.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bromo_tests::skip(&format!("`{shell}` is not on the PATH")).unwrap();
                return;
            }
            output => output.unwrap(),
        };
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected, "{line}\n{errors}");
    }
}

#[test]
fn bash_completes_tools_options_and_files() {
    check("bash", &super::bash(&Usage::of_launcher()), &["-c", BASH, "bash"]);
}

#[test]
fn zsh_completes_tools_options_and_files() {
    check("zsh", &super::zsh(&Usage::of_launcher()), &["-fc", ZSH, "zsh"]);
}

#[test]
fn fish_completes_tools_options_and_files() {
    check("fish", &super::fish(&Usage::of_launcher()), &["--no-config", "-c", FISH]);
}
