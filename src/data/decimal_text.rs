//! Decimals to and from text, exactly: nothing is rounded and no float is involved.

use super::unscaled::in_range;

/// The unscaled value of text such as `-12.50`, `3` or `.5`.
///
/// `None` unless it is a plain number that `scale` holds exactly in at most 38 digits.
#[inline]
pub fn parse_decimal(text: &[u8], scale: u8) -> Option<i128> {
    let (is_negative, digits) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    let (whole, fraction) = match digits.iter().position(|&byte| byte == b'.') {
        Some(point) => (&digits[..point], &digits[point + 1..]),
        None => (digits, &[][..]),
    };
    let (kept, dropped) = fraction.split_at(fraction.len().min(scale.into()));
    if whole.len() + fraction.len() == 0 || dropped.iter().any(|&byte| byte != b'0') {
        return None;
    }
    let padding = u32::from(scale) - kept.len() as u32;
    let magnitude = if whole.len() + usize::from(scale) <= u64::MAX.ilog10() as usize {
        let push = |value: u64, byte: &u8| Some(value * 10 + u64::from(digit(*byte)?));
        i128::from(kept.iter().try_fold(whole.iter().try_fold(0, push)?, push)? * 10_u64.pow(padding))
    } else {
        wide_magnitude(whole, kept, padding)?
    };
    Some(if is_negative { -magnitude } else { magnitude })
}

#[inline]
fn digit(byte: u8) -> Option<u8> {
    byte.is_ascii_digit().then(|| byte - b'0')
}

fn wide_magnitude(whole: &[u8], fraction: &[u8], padding: u32) -> Option<i128> {
    let push = |value: i128, byte: &u8| value.checked_mul(10)?.checked_add(digit(*byte)?.into());
    let magnitude = whole.iter().chain(fraction).try_fold(0, push)?.checked_mul(10_i128.checked_pow(padding)?)?;
    in_range(magnitude)
}

/// Appends the value with exactly `scale` digits after the point, and no point if there are none.
#[inline(always)]
pub fn write_decimal(unscaled: i128, scale: u8, out: &mut Vec<u8>) {
    if unscaled < 0 {
        out.push(b'-');
    }
    match unscaled.unsigned_abs() {
        short @ ..100_000_000 if scale < 8 => write_short(short as usize, scale.into(), out),
        long => write_long(long, scale, out),
    }
}

/// The digits of each number below 10,000, one in each byte and the first in the lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut value = 0;
    while value < 10_000 {
        table[value as usize] = (value / 1000) | (value / 100 % 10) << 8 | (value / 10 % 10) << 16 | (value % 10) << 24;
        value += 1;
    }
    table
};

/// Works on all eight digits in one word, with no branch on their number.
#[inline(always)]
fn write_short(magnitude: usize, scale: usize, out: &mut Vec<u8>) {
    let (high, low) = (FOUR_DIGITS[magnitude / 10_000], FOUR_DIGITS[magnitude % 10_000]);
    let digits = u64::from(high) | u64::from(low) << 32;
    let leading_zeros = (digits.trailing_zeros() as usize / 8).min(7 - scale);
    let text = digits | u64::from_le_bytes([b'0'; 8]);
    let (start, whole_len) = (out.len(), 8 - scale - leading_zeros);
    out.extend_from_slice(&[0; 16]);
    let room = &mut out[start..];
    room[..8].copy_from_slice(&(text >> (8 * leading_zeros)).to_le_bytes());
    room[whole_len..][..8].copy_from_slice(&((text >> (8 * (7 - scale))) & !0xff | u64::from(b'.')).to_le_bytes());
    out.truncate(start + whole_len + usize::from(scale > 0) + scale);
}

fn write_long(magnitude: u128, scale: u8, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(magnitude) {
        Ok(narrow) => buffer.format(narrow),
        Err(_) => buffer.format(magnitude),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale.into()));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::testing;

    fn written(unscaled: i128, scale: u8) -> String {
        testing::written(unscaled, |unscaled, out| write_decimal(unscaled, scale, out))
    }

    #[test]
    fn parses_only_what_the_scale_holds_exactly() {
        let accepted = [("12.34", 1234), ("-0.5", -50), ("+7", 700), (".5", 50), ("5.", 500), ("1.2300", 123)];
        for (text, unscaled) in accepted {
            assert_eq!(parse_decimal(text.as_bytes(), 2), Some(unscaled), "{text}");
        }
        for text in ["", "-", ".", "1.234", "1.2.3", "1.00.", "1e3", " 1", "--1", "1,5", "1.-5"] {
            assert_eq!(parse_decimal(text.as_bytes(), 2), None, "{text}");
        }
    }

    #[test]
    fn holds_38_digits_besides_leading_zeros() {
        let nines = "9".repeat(36);
        assert_eq!(parse_decimal(format!("000{nines}.99").as_bytes(), 2), Some(10_i128.pow(38) - 1));
        assert_eq!(parse_decimal(format!("9{nines}").as_bytes(), 2), None);
        assert_eq!(parse_decimal(nines.repeat(3).as_bytes(), 0), None);
        assert_eq!(parse_decimal(b"1", 38), None);
    }

    #[test]
    fn writes_every_digit_of_the_scale() {
        assert_eq!([written(1250, 2), written(-5, 3), written(0, 1), written(-7, 0)], ["12.50", "-0.005", "0.0", "-7"]);
    }

    #[test]
    fn round_trips() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let bound = 10_i128.pow(random.u32(1..=38));
            let (unscaled, scale) = (random.i128(1 - bound..bound), random.u8(..=38) >> random.u8(..4));
            assert_eq!(parse_decimal(written(unscaled, scale).as_bytes(), scale), Some(unscaled));
        }
    }
}
