//! The launcher's `--help`, taken apart. Options such as `-Xmx512m` and `-XX:+Name` cannot be clap's.

use std::collections::BTreeSet;

pub struct Usage {
    /// The ways to call it, one on each line.
    pub synopsis: &'static str,
    pub paragraphs: Vec<&'static str>,
    pub sections: Vec<Section>,
}

/// A heading that ends in a colon, and the indented lines below it.
pub struct Section {
    pub heading: &'static str,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    /// Such as `-p, --module-path PATH`.
    pub forms: &'static str,
    pub help: String,
}

impl Usage {
    pub fn of_launcher() -> Usage {
        Usage::parse(bromo_cli::USAGE)
    }

    fn parse(text: &'static str) -> Usage {
        let mut blocks = text.trim_end().split("\n\n");
        let synopsis = blocks.next().unwrap_or_default().trim_start_matches("Usage:");
        let mut usage = Usage { synopsis, paragraphs: Vec::new(), sections: Vec::new() };
        for block in blocks {
            match block.split_once(":\n") {
                Some((heading, lines)) if lines.starts_with(' ') => {
                    usage.sections.push(Section { heading, entries: entries(lines) });
                }
                _ => usage.paragraphs.push(block),
            }
        }
        usage
    }

    /// Every option, up to its value.
    pub fn options(&self) -> BTreeSet<&'static str> {
        let entries = self.sections.iter().flat_map(|section| &section.entries);
        let forms = entries.map(|entry| entry.forms).filter(|forms| forms.starts_with('-'));
        let words = forms.chain([self.synopsis]).flat_map(|forms| forms.split([' ', ',']));
        words.filter(|word| word.starts_with('-')).map(without_value).collect()
    }
}

/// An entry is indented by two spaces, and two or more set its help apart. A deeper line continues the help.
fn entries(lines: &'static str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in lines.lines() {
        match entries.last_mut() {
            Some(last) if line.starts_with("   ") => {
                last.help = format!("{} {}", last.help, line.trim()).trim_start().to_owned();
            }
            _ => {
                let (forms, help) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                entries.push(Entry { forms, help: help.trim().to_owned() });
            }
        }
    }
    entries
}

/// A value follows `=`, or is in brackets, or is the capitals at the end, as in `-XmxSIZE` and `-DNAME`.
fn without_value(word: &str) -> &str {
    let word = word.split('[').next().unwrap_or_default();
    match word.find('=') {
        Some(at) => &word[..=at],
        None => &word[..word.trim_end_matches(char::is_uppercase).len().max("-D".len())],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_cut_at_their_values() {
        let usage = Usage::parse(
            "Usage: x -jar FILE\n\nNot -this.\n\nAll:\n  -cp, --class-path PATH\n      nor -that\n  -XmxSIZE  -no\n  \
             -XX:MaxRAM=N\n  -DNAME[=VALUE]\n  -XX:+Print\n  tool --own",
        );
        let expected = ["--class-path", "-D", "-XX:+Print", "-XX:MaxRAM=", "-Xmx", "-cp", "-jar"];
        assert_eq!(Vec::from_iter(usage.options()), expected);
        assert_eq!(usage.sections[0].entries[0].help, "nor -that");
    }

    #[test]
    fn the_launcher_lists_just_the_tools_that_there_are() {
        let usage = Usage::of_launcher();
        let listed = usage.sections[0].entries.iter().filter_map(|entry| entry.forms.split(' ').next());
        let tools = crate::tools();
        let defined = tools.get_subcommands().map(clap::Command::get_name);
        assert_eq!(BTreeSet::from_iter(listed), BTreeSet::from_iter(defined));
    }
}
