//! Markdown tables, and the figures in them.

use memfleet::report::output::text::units;

/// Prints a table's heading and the names of its columns.
pub fn print_heading(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |", columns.join(" | "));
    println!("|---|{}", "--:|".repeat(columns.len() - 1));
}

/// Prints a row at once, so that an interrupted run still leaves its figures.
pub fn print_row(label: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {} |", Vec::from_iter(cells).join(" | "));
}

/// A time, like `1.25 s` or `6.4 ms`.
pub fn time(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        0.1.. => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{:.1} ms", seconds * 1e3),
    }
}

/// A size, like `2.2 MB`.
pub fn size(bytes: u64) -> String {
    units::size(bytes.into())
}

/// A number with its thousands set apart.
pub fn count(number: usize) -> String {
    units::count(number as u128)
}

/// A throughput, like `1.5 GB/s`.
pub fn rate(bytes: u64, seconds: f64) -> String {
    format!("{}/s", size((bytes as f64 / seconds) as u64))
}

/// How many times `base` goes into `value`, like `1.73x`.
pub fn times(value: f64, base: f64) -> String {
    match value / base {
        ratio @ 10.0.. => format!("{ratio:.1}x"),
        ratio => format!("{ratio:.2}x"),
    }
}
