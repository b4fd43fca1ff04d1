//! Numbers as people read them.

use bytesize::ByteSize;

/// A size in powers of 1000, like `2.2 MB`.
pub fn size(bytes: u128) -> String {
    match u64::try_from(bytes) {
        Ok(bytes) => ByteSize(bytes).display().si().to_string(),
        Err(_) => format!("{:.1e} B", bytes as f64),
    }
}

/// A change with its sign, like `-9.6%`.
pub fn growth(old: u128, new: u128) -> String {
    match old {
        _ if new == old => "0%".into(),
        0 => "from 0".into(),
        _ => format!("{:+.1}%", 100.0 * (new as f64 / old as f64 - 1.0)),
    }
}

/// A count with its thousands set apart, like `12,345`.
pub fn count(number: u128) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// A count and what it counts, like `1 run` or `16 runs`.
pub fn counted(number: u128, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A share, like `9.6%`. It is never rounded to `0%` or to `100%`.
pub fn percent(part: u128, whole: u128) -> String {
    match 100.0 * part as f64 / whole as f64 {
        _ if whole == 0 => "-".into(),
        _ if part == 0 => "0%".into(),
        _ if part == whole => "100%".into(),
        ..0.05 => "<0.1%".into(),
        99.95..=100.0 => ">99.9%".into(),
        percent => format!("{percent:.1}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_hides_neither_a_little_nor_a_lot() {
        assert_eq!([0, 999, 2_240_000, 1 << 70].map(size), ["0 B", "999 B", "2.2 MB", "1.2e21 B"]);
        assert_eq!(
            [0, 904, 1000, 3000].map(|new| growth(1000, new)),
            ["-100.0%", "-9.6%", "0%", "+200.0%"]
        );
        assert_eq!([999, 1000, 12_003_456].map(count), ["999", "1,000", "12,003,456"]);
        let shares = [0, 1, 9_630, 99_999, 100_000].map(|part| percent(part, 100_000));
        assert_eq!(shares, ["0%", "<0.1%", "9.6%", ">99.9%", "100%"]);
    }
}
