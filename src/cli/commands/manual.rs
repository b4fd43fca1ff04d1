//! `memfleet completions` and `memfleet man`.

use std::iter::once;

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::print::destination::write_to;

pub fn completions(shell: Shell, mut cli: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "memfleet", &mut script);
    write_to(None, |out| Ok(out.write_all(&script)?))
}

/// One page, with a section for each command.
pub fn man(cli: Command) -> Result<()> {
    let mut cli = cli.disable_help_subcommand(true);
    cli.build();
    write_to(None, |out| {
        let page = Man::new(cli.clone());
        page.render_title(out)?;
        page.render_name_section(out)?;
        page.render_synopsis_section(out)?;
        page.render_description_section(out)?;
        for command in cli.get_subcommands().flat_map(|it| once(it).chain(it.get_subcommands())) {
            let page = Man::new(command.clone());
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
