//! Numbers and text in forms that are easy to take in.

use std::time::Duration;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub fn count(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// Such as `1 row` and `1,000 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

pub fn time(duration: Duration) -> String {
    in_units(duration.as_secs_f64() * 1e6, 1000.0, &["µs", "ms", "s"])
}

pub fn size(bytes: u64) -> String {
    in_units(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

fn in_units(amount: f64, step: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if amount >= step && !larger.is_empty() => in_units(amount / step, step, larger),
        _ if amount < 10.0 && amount.fract() > 0.0 => format!("{amount:.1} {}", units[0]),
        _ => format!("{amount:.0} {}", units[0]),
    }
}

/// With line breaks and a terminal's commands spelt out.
pub fn on_one_line(text: &str) -> String {
    text.chars().map(|char| if char.is_control() { char.escape_debug().to_string() } else { char.into() }).collect()
}

/// On one line, and at most `width` cells of a terminal wide.
pub fn shortened(text: &str, width: usize) -> String {
    let text = on_one_line(text);
    if text.width() <= width {
        return text;
    }
    let mut used = 1;
    let fits = |char: &char| {
        used += char.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_take_the_unit_that_suits_them() {
        assert_eq!([count(999), count(1_002_003), counted(1, "row")], ["999", "1,002,003", "1 row"]);
        assert_eq!(
            [40, 1_500, 75_000_000].map(|micros| time(Duration::from_micros(micros))),
            ["40 µs", "1.5 ms", "75 s"]
        );
        assert_eq!([0, 1536, 300 << 20].map(size), ["0 B", "1.5 KiB", "300 MiB"]);
        assert_eq!([shortened("日本語です", 6), shortened("a\nb", 6)], ["日本…", "a\\nb"]);
    }
}
