//! The manual page.

use super::Help;

/// Text that roff leaves as it is.
fn verbatim(text: &str) -> String {
    let escaped = text.replace('\\', r"\e").replace('-', r"\-").replace('\'', r"\(aq").replace('`', r"\(ga");
    format!(".nf\n{}.fi\n", String::from_iter(escaped.lines().map(|line| format!("\\&{line}\n"))))
}

pub fn page(help: &Help) -> String {
    let (synopsis, description) = help.launcher.split_once("\n\n").unwrap_or_default();
    let synopsis = Vec::from_iter(synopsis.trim_start_matches("Usage:").lines().map(str::trim)).join("\n");
    let tools = help.tools.iter().map(|(name, text)| format!(".SS bromo {name}\n{}", verbatim(text)));
    format!(
        ".TH BROMO 1 \"\" \"Bromo {}\"\n.SH NAME\nbromo \\- a Java virtual machine\n.SH SYNOPSIS\n{}\
         .SH DESCRIPTION\n{}.SH TOOLS\n{}.SH SEE ALSO\n.BR java (1),\nand the manual in share/doc/bromo.\n",
        env!("CARGO_PKG_VERSION"),
        verbatim(&synopsis),
        verbatim(description),
        String::from_iter(tools),
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_line_becomes_a_request() {
        assert_eq!(super::verbatim(".a\n'-\\"), ".nf\n\\&.a\n\\&\\(aq\\-\\e\n.fi\n");
    }
}
