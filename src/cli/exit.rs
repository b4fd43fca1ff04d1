//! How a command ends, and how it speaks on stderr.

use std::backtrace::Backtrace;
use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use memfleet::report::names::printable;

/// A `--fail-*` gate tripped: exit status 3.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Gate(pub String);

/// The arguments contradict each other in a way that clap cannot see: exit status 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

pub fn usage(message: impl Into<String>) -> anyhow::Error {
    UsageError(message.into()).into()
}

/// Prints a line to stderr. Names from inputs stay text, and a closed stderr stops no job.
pub fn say(line: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", printable(&line.to_string())).as_bytes());
}

/// Reads a `PERCENT` argument.
pub fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("expected a number from 0 to 100")
}

/// Runs a command, and prints a panic only if it gets this far. One that an index caused by changing
/// under the command is caught on the way, and becomes that file's error.
pub fn with_panics_held_back<T>(command: impl FnOnce() -> T) -> T {
    static REPORT: Mutex<String> = Mutex::new(String::new());
    let report = || REPORT.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |info| *report() = format!("{info}\n{}", Backtrace::capture())));
    panic::catch_unwind(AssertUnwindSafe(command)).unwrap_or_else(|panic| {
        let _ = writeln!(io::stderr(), "error: this is a bug: memfleet {}", report());
        panic::resume_unwind(panic)
    })
}

/// Reports an error, and gives the exit status.
pub fn conclude(result: anyhow::Result<()>) -> i32 {
    let Err(error) = result else { return 0 };
    if error.chain().any(is_closed_pipe) {
        return 0;
    }
    say(format_args!("error: {error:#}"));
    match () {
        () if error.is::<Gate>() => 3,
        () if error.is::<UsageError>() => 2,
        () => 1,
    }
}

/// An error that is transparent to an `io::Error` cannot be downcast to one, but reads like it.
pub fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    const EPIPE: i32 = 32;
    error.to_string().ends_with(&io::Error::from_raw_os_error(EPIPE).to_string())
}
