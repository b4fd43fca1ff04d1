//! The command line: it parses the arguments, runs one command, and gives the exit status.

mod args;
mod commands;
mod exit;
mod print;
mod resources;

use std::time::Instant;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use memfleet::Timings;

use self::args::llvm_flags;
use self::commands::{
    advise, diff, explain, export, job, manual, merge, rehint, report, scan, show,
};

/// Merges a fleet's LLVM MemProf heap dumps, and predicts what the next build hints cold
///
/// Exit status: 0 done; 1 failed, and nothing was written or replaced; 2 wrong usage; 3 a --fail-*
/// gate tripped. Long options take one dash or two, as in LLVM.
#[derive(Parser)]
#[command(name = "memfleet", version, max_term_width = 100, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; 0 is one per core
    #[arg(
        short = 'j',
        long,
        value_name = "N",
        default_value_t = 0,
        global = true,
        help_heading = "General"
    )]
    num_threads: usize,
    /// Print the time per phase to stderr
    #[arg(long, global = true, help_heading = "General")]
    timings: bool,
}

#[derive(Subcommand)]
enum Command {
    Scan(scan::Args),
    Merge(merge::Args),
    Report(report::Args),
    Explain(explain::Args),
    Advise(advise::Args),
    Rehint(rehint::Args),
    Diff(diff::Args),
    Export(export::Args),
    Show(show::Args),
    #[command(subcommand)]
    Job(job::JobCommand),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    Man,
}

fn command() -> clap::Command {
    Cli::command().mut_subcommands(|command| command.mut_args(llvm_flags::llvm_bool))
}

/// Runs the command line, and gives its exit status.
pub fn main() -> i32 {
    exit::with_panics_held_back(run)
}

fn run() -> i32 {
    let started = Instant::now();
    let matches = command().get_matches_from(llvm_flags::respell(std::env::args_os()));
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|it| it.exit());
    let timings = Timings::default();
    let ready = resources::survive_file_size_limit().and(resources::start_threads(cli.num_threads));
    let result = ready.and_then(|()| match cli.command {
        Command::Scan(args) => args.run(&timings),
        Command::Merge(args) => args.run(&timings),
        Command::Report(args) => args.run(&timings),
        Command::Explain(args) => args.run(&timings),
        Command::Advise(args) => args.run(&timings),
        Command::Rehint(args) => args.run(&timings),
        Command::Diff(args) => args.run(&timings),
        Command::Export(args) => args.run(&timings),
        Command::Show(args) => args.run(&timings),
        Command::Job(command) => command.run(),
        Command::Completions { shell } => manual::completions(shell, command()),
        Command::Man => manual::man(command()),
    });
    if cli.timings {
        for (phase, time) in timings.phases().chain([("total", started.elapsed())]) {
            exit::say(format_args!("{phase:<10} {:9.1} ms", time.as_secs_f64() * 1e3));
        }
    }
    exit::conclude(result)
}
