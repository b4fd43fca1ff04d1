//! `memfleet completions` and `memfleet man`.

use std::iter::once;

use anyhow::Result;
use clap_complete::Shell;
use clap_mangen::Man as Page;

use crate::cli::command;
use crate::cli::print::destination::write_to;

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Print the manual page, in roff
#[derive(clap::Args)]
pub struct Man {}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command(), "memfleet", &mut script);
        write_to(None, |out| Ok(out.write_all(&script)?))
    }
}

impl Man {
    /// One page, with a section for each command.
    pub fn run(self) -> Result<()> {
        let mut cli = command().disable_help_subcommand(true);
        cli.build();
        write_to(None, |out| {
            let page = Page::new(cli.clone());
            page.render_title(out)?;
            page.render_name_section(out)?;
            page.render_synopsis_section(out)?;
            page.render_description_section(out)?;
            for command in cli.get_subcommands().flat_map(|it| once(it).chain(it.get_subcommands()))
            {
                let page = Page::new(command.clone());
                let mut text = Vec::new();
                page.render_synopsis_section(&mut text)?;
                page.render_description_section(&mut text)?;
                page.render_options_section(&mut text)?;
                writeln!(out, ".SH \"{}\"", command.get_bin_name().unwrap_or("").to_uppercase())?;
                out.write_all(String::from_utf8(text)?.replace("\n.SH ", "\n.SS ").as_bytes())?;
            }
            Ok(page.render_version_section(out)?)
        })
    }
}
