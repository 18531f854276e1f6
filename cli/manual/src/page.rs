//! The manual page: the launcher, and then a section for each tool.

use std::io;

use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::usage::Usage;

pub fn render(usage: &Usage) -> io::Result<String> {
    let mut command = crate::tools()
        .about("a Java virtual machine")
        .long_about(usage.paragraphs.join("\n\n"))
        .override_usage(usage.synopsis);
    command.build();
    let man = Man::new(command.clone()).title("BROMO").source(concat!("Bromo ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    launcher_options(usage).to_writer(&mut page)?;

    let mut tools: Vec<_> = command.get_subcommands().collect();
    tools.sort_by_key(|tool| tool.get_name());
    for tool in tools {
        Roff::new()
            .control("SH", [&*format!("BROMO {}", tool.get_name().to_uppercase())])
            .to_writer(&mut page)?;
        page.extend(subsections(tool)?.bytes());
    }
    let see_also = [bold("java"), roman("(1), and the manual in share/doc/bromo.")];
    Roff::new().control("SH", ["SEE ALSO"]).text(see_also).to_writer(&mut page)?;
    String::from_utf8(page).map_err(io::Error::other)
}

fn launcher_options(usage: &Usage) -> Roff {
    let mut roff = Roff::new();
    for section in &usage.sections {
        roff.control("SS", [section.heading]);
        for entry in &section.entries {
            roff.control("TP", []).text([bold(entry.forms)]).text([roman(&entry.help)]);
        }
    }
    roff
}

/// What would be the sections of the tool's own page.
fn subsections(tool: &clap::Command) -> io::Result<String> {
    let man = Man::new(tool.clone());
    let mut text = Vec::new();
    man.render_synopsis_section(&mut text)?;
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;
    if tool.get_after_help().is_some() {
        man.render_extra_section(&mut text)?;
    }
    Ok(String::from_utf8_lossy(&text).replace("\n.SH EXTRA", "\n.SH NOTES").replace("\n.SH ", "\n.SS "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_is_described_in_its_section() {
        let usage = Usage::of_launcher();
        let page = render(&usage).unwrap().replace(r"\-", "-");
        let section = |title: &str| page.split("\n.SH ").find(|text| text.starts_with(title)).unwrap();
        let launcher = [section("SYNOPSIS"), section("DESCRIPTION")].concat();
        assert!(usage.options().len() > 50);
        for option in usage.options() {
            assert!(launcher.contains(option), "{option}");
        }
        assert!(launcher.contains(".TP\n\\fB-XssSIZE\\fR\nthe size of a thread"));

        let mut options = 0;
        for tool in crate::tools().get_subcommands() {
            let text = section(&format!("\"BROMO {}\"", tool.get_name().to_uppercase()));
            for long in tool.get_arguments().filter_map(clap::Arg::get_long) {
                assert!(text.contains(&format!("\\fB--{long}\\fR")), "{long} of {tool}");
                options += 1;
            }
        }
        assert!(options > 30, "{options}");
    }
}
