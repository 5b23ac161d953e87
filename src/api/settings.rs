//! The defaults that come from environment variables.

use crate::error::{Error, Result};

pub(super) fn threads() -> Result<Option<usize>> {
    read("ARROWSET_THREADS", "a whole number above 0, such as 8", |text| text.parse().ok().filter(|&count| count > 0))
}

pub(super) fn memory_limit() -> Result<Option<usize>> {
    read("ARROWSET_MEMORY_LIMIT", "a size above 0, such as 256MiB or 4GB", parse_size)
}

/// An empty variable counts as unset.
fn read(name: &str, expected: &str, parse: impl Fn(&str) -> Option<usize>) -> Result<Option<usize>> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(None),
        text => parse(text).map(Some).ok_or_else(|| {
            Error::plan(format!("{name}: expected {expected}, found {text:?}"))
                .with_help("correct the variable or unset it")
        }),
    }
}

fn parse_size(text: &str) -> Option<usize> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &*text[number.len()..].to_ascii_lowercase() {
        "" | "b" => 1.0,
        "kb" => 1e3,
        "mb" => 1e6,
        "gb" => 1e9,
        "tb" => 1e12,
        "k" | "kib" => 2_f64.powi(10),
        "m" | "mib" => 2_f64.powi(20),
        "g" | "gib" => 2_f64.powi(30),
        "t" | "tib" => 2_f64.powi(40),
        _ => return None,
    };
    let bytes = number.trim_end().parse::<f64>().ok()? * unit;
    (bytes >= 1.0).then_some(bytes as usize)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        assert_eq!(parse_size("256MiB"), Some(256 << 20));
        assert_eq!(parse_size("1.5 gb"), Some(1_500_000_000));
        assert_eq!(parse_size("2g"), Some(2 << 30));
        assert_eq!(parse_size("4096"), Some(4096));
    }

    #[test]
    fn nonsense_is_no_size() {
        for text in ["MiB", "0", "-1GB", "12 parsecs", "1,5GB", "inf"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }
}
