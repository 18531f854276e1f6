//! Completion of the tools' names, of flags and of files, for three shells.

use std::collections::BTreeSet;

use super::Help;

/// The flags that a help text lists, each up to its value.
fn flags(help: &str) -> BTreeSet<&str> {
    let lists = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let words = lists.flat_map(|line| line.split("  ").next().unwrap_or_default().split([' ', ',']));
    fn without_value(word: &str) -> &str {
        let word = word.split(['[', '<']).next().unwrap_or_default();
        match word.find('=') {
            Some(at) => &word[..=at],
            None if word.starts_with("-XX:") => word,
            None => {
                &word[..word.char_indices().skip(2).find(|c| c.1.is_uppercase()).map_or(word.len(), |c| c.0)]
            }
        }
    }
    words.filter(|word| word.starts_with('-')).map(without_value).collect()
}

fn joined<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(words).join(" ")
}

impl Help {
    fn names(&self) -> String {
        joined(self.tools.iter().map(|tool| &*tool.0))
    }

    /// The arms of a `case` on the first argument, which set `flags`.
    fn arms(&self) -> String {
        let tools = self.tools.iter().map(|(name, text)| (&**name, text)).chain([("*", &self.launcher)]);
        tools.map(|(name, text)| format!("        {name}) flags='{}' ;;\n", joined(flags(text)))).collect()
    }
}

pub fn bash(help: &Help) -> String {
    format!(
        r#"_bromo() {{
    local flags line=${{COMP_LINE:0:COMP_POINT}}
    local word=${{line##* }}
    case ${{COMP_WORDS[1]}} in
{}    esac
    if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$flags" -- "$word")
        [[ $word == *:* ]] && COMPREPLY=("${{COMPREPLY[@]#*:}}")
        [[ ${{COMPREPLY[0]}} == *[=:] ]] && compopt -o nospace
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -W '{}' -f -- "$word")
    fi
}}
complete -o default -F _bromo bromo
"#,
        help.arms(),
        help.names()
    )
}

pub fn zsh(help: &Help) -> String {
    format!(
        r#"#compdef bromo
local flags
case $words[2] in
{}esac
if [[ $PREFIX == -* ]]; then
    compadd -- ${{${{=flags}}:#*[=:]}}
    compadd -S '' -- ${{(M)${{=flags}}:#*[=:]}}
else
    ((CURRENT == 2)) && compadd {}
    _files
fi
"#,
        help.arms(),
        help.names()
    )
}

pub fn fish(help: &Help) -> String {
    let names = help.names();
    let line = |condition: String, text| {
        format!(
            "complete -c bromo -n '{condition}; and string match -q -- \"-*\" (commandline -ct)' -a '{}'\n",
            joined(flags(text))
        )
    };
    let tools =
        help.tools.iter().map(|(name, text)| line(format!("__fish_seen_subcommand_from {name}"), text));
    format!(
        "complete -c bromo -n __fish_is_first_arg -a '{names}'\n{}{}",
        line(format!("not __fish_seen_subcommand_from {names}"), &help.launcher),
        String::from_iter(tools)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_cut_at_their_values() {
        let help = "  -cp, --class-path PATH   not -this\n  -XmxSIZE\n  -XX:MaxRAM=N\n  -DNAME[=VALUE]\n  -XX:+Print";
        assert_eq!(joined(flags(help)), "--class-path -D -XX:+Print -XX:MaxRAM= -Xmx -cp");
    }
}
