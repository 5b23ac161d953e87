//! Parses single values. The `quick` forms take the common spellings eight digits at a time, and leave the rest.
//!
//! A `quick` form gets the field as the first `len` bytes of `padded`, which goes on for at least 16 more.

use crate::data::time::{NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::data::time_text::parse_date;
use crate::data::unscaled::power_of_ten;
use crate::data::{ColumnType, parse_decimal};

const ONES: u64 = u64::from_le_bytes([1; 8]);
const DAYS_BEFORE_MONTH: [i32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_BEFORE_1970: i32 = 719_528;

#[inline(always)]
fn word(padded: &[u8]) -> u64 {
    u64::from_le(bytemuck::pod_read_unaligned(&padded[..8]))
}

/// The first `len` bytes of a word, 1 to 8 of them, as numbers from 0 to 9 in its last bytes.
#[inline(always)]
fn digit_bytes(word: u64, len: usize) -> Option<u64> {
    let digits = (word ^ (ONES * u64::from(b'0'))) << (64 - 8 * len);
    ((digits | digits.wrapping_add(ONES * (0x80 - 10))) & (ONES * 0x80) == 0).then_some(digits)
}

/// Every other byte of the result is the number that a digit and the next one make.
#[inline(always)]
fn digit_pairs(digits: u64) -> u64 {
    (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff
}

#[inline(always)]
fn short_number(word: u64, len: usize) -> Option<i64> {
    let fours = (digit_pairs(digit_bytes(word, len)?).wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

#[inline(always)]
fn unsigned(padded: &[u8], len: usize) -> Option<i64> {
    match len {
        1..=8 => short_number(word(padded), len),
        9..=16 => Some(short_number(word(padded), len - 8)? * 100_000_000 + short_number(word(&padded[len - 8..]), 8)?),
        _ => None,
    }
}

/// The sign as a factor, and the field after it.
#[inline(always)]
fn split_sign(padded: &[u8], len: usize) -> Option<(i64, &[u8], usize)> {
    let sign_len = usize::from(padded[0] == b'-');
    Some((1 - 2 * sign_len as i64, &padded[sign_len..], len.checked_sub(sign_len)?))
}

#[inline(always)]
pub fn quick_integer(padded: &[u8], len: usize) -> Option<i64> {
    let (sign, padded, len) = split_sign(padded, len)?;
    Some(sign * unsigned(padded, len)?)
}

/// A whole number, or one with exactly `scale` digits after the point. `unit` is 10 to the power of `scale`.
#[inline(always)]
pub fn quick_decimal(padded: &[u8], len: usize, scale: usize, unit: i64) -> Option<i64> {
    let (sign, padded, len) = split_sign(padded, len)?;
    let magnitude = match len.checked_sub(scale + 1).filter(|&point| padded[point] == b'.') {
        Some(point) if scale > 0 && len <= 8 => {
            // The whole digits move up over the point, and a zero takes the place of the first.
            let (word, through_point) = (word(padded), u64::MAX >> (56 - 8 * point));
            short_number(word & !through_point | (word << 8 | u64::from(b'0')) & through_point, len)?
        }
        Some(point) => {
            unsigned(padded, point)?.checked_mul(unit)?.checked_add(unsigned(&padded[point + 1..], scale)?)?
        }
        None => unsigned(padded, len)?.checked_mul(unit)?,
    };
    Some(sign * magnitude)
}

/// Up to 15 digits and their power of ten are exact as floats, so one division rounds as a full parser would.
#[inline(always)]
pub fn quick_float(padded: &[u8], len: usize) -> Option<f64> {
    let unless_point = word(padded) ^ (ONES * u64::from(b'.'));
    let point = (unless_point.wrapping_sub(ONES) & !unless_point & (ONES * 0x80)).trailing_zeros() as usize / 8;
    let scale = if point < 8 { len.saturating_sub(point + 1) } else { 0 };
    let unit = (len <= 16).then(|| power_of_ten(scale as u8) as i64)?;
    let value = quick_decimal(padded, len, scale, unit)? as f64 / unit as f64;
    // Zero keeps its sign too.
    Some(f64::from_bits(value.to_bits() | u64::from(padded[0] == b'-') << 63))
}

/// `YYYY-MM-DD`, as days since 1970. A field of that length needs no padding.
#[inline(always)]
pub fn quick_date(padded: &[u8], len: usize) -> Option<i32> {
    let (head, tail) = (word(padded), word(&padded[2..]));
    if len != 10 || head & 0xff00_00ff_0000_0000 != u64::from_le_bytes(*b"\0\0\0\0-\0\0-") {
        return None;
    }
    let packed = head & 0xffff_ffff | (head >> 8) & 0xffff_0000_0000 | tail & 0xffff_0000_0000_0000;
    let [century, _, year, _, month, _, day, _] = digit_pairs(digit_bytes(packed, 8)?).to_le_bytes();
    let year = 100 * i32::from(century) + i32::from(year);
    let is_leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0));
    let month_start = |month: u8| Some(DAYS_BEFORE_MONTH.get(usize::from(month))? + i32::from(is_leap & (month >= 2)));
    let (start, end) = (month_start(month.checked_sub(1)?)?, month_start(month)?);
    let leap_years_before = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    let day_of_year = start + i32::from(day) - 1;
    (start..end).contains(&day_of_year).then_some(365 * year + leap_years_before + day_of_year - DAYS_BEFORE_1970)
}

/// `YYYY-MM-DDTHH:MM:SS`, perhaps with a fraction, as nanoseconds since 1970. An instant must be in UTC.
#[inline(always)]
pub fn quick_timestamp(padded: &[u8], len: usize, ty: &ColumnType) -> Option<i64> {
    let local = match (ty, &padded[..len]) {
        (ColumnType::Timestamp, local) => local,
        (ColumnType::UtcTimestamp, [local @ .., b'Z'] | [local @ .., b'+', b'0', b'0', b':', b'0', b'0']) => local,
        (ColumnType::UtcTimestamp, [local @ .., b'+', b'0', b'0']) => local,
        _ => return None,
    };
    let fraction = match local.get(10..)? {
        [b'T' | b' ', _, _, b':', _, _, b':', _, _] => 0,
        [b'T' | b' ', _, _, b':', _, _, b':', _, _, b'.', digits @ ..] if digits.len() <= 9 => {
            unsigned(&padded[20..], digits.len())? * power_of_ten(9 - digits.len() as u8) as i64
        }
        _ => return None,
    };
    let clock = word(&padded[11..]);
    let packed = clock & 0xffff | (clock >> 8) & 0xffff_0000 | (clock >> 16) & 0xffff_0000_0000;
    let [_, _, hour, _, minute, _, second, _] = digit_pairs(digit_bytes(packed, 6)?).to_le_bytes().map(i64::from);
    let seconds = (hour < 24 && minute < 60 && second < 60).then_some(3600 * hour + 60 * minute + second)?;
    i64::from(quick_date(padded, 10)?).checked_mul(NANOS_PER_DAY)?.checked_add(seconds * NANOS_PER_SECOND + fraction)
}

/// `None` for a number that is too large for the type, which would become infinite.
pub fn float<T: fast_float2::FastFloat + Into<f64>>(text: &[u8]) -> Option<T> {
    let is_in_range = |&value: &T| value.into().is_finite() || !text.iter().any(u8::is_ascii_digit);
    fast_float2::parse::<T, _>(text).ok().filter(is_in_range)
}

/// The unscaled value of a number such as `12`, `12.0` or `1.2e1`, if `scale` holds it exactly.
pub fn exact(text: &[u8], scale: u8) -> Option<i128> {
    let Some(mark) = text.iter().position(|byte| matches!(byte, b'e' | b'E')) else {
        return parse_decimal(text, scale);
    };
    let exponent: i8 = std::str::from_utf8(&text[mark + 1..]).ok()?.parse().ok()?;
    let scale = i16::from(scale) + i16::from(exponent);
    let unscaled = parse_decimal(&text[..mark], scale.max(0).try_into().ok()?)?;
    let divisor = 10_i128.checked_pow(scale.min(0).unsigned_abs().into())?;
    (unscaled % divisor == 0).then(|| unscaled / divisor)
}

pub fn date(text: &[u8]) -> Option<i32> {
    (text.len() == 10).then(|| quick_date(text, text.len())).flatten().or_else(|| parse_date(text))
}

#[inline]
pub fn boolean(text: &[u8]) -> Option<bool> {
    let is = |words: [&[u8]; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is([b"true", b"1", b"t", b"yes", b"y"]) {
        Some(true)
    } else {
        is([b"false", b"0", b"f", b"no", b"n"]).then_some(false)
    }
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;

    use super::*;

    #[test]
    fn takes_every_day_of_a_leap_cycle() {
        for days in -73_000..74_000 {
            assert_eq!(date(NaiveDate::from_epoch_days(days).unwrap().to_string().as_bytes()), Some(days));
        }
        assert_eq!(date(b"1900-02-29"), None);
    }

    #[test]
    fn a_quick_float_has_the_bits_that_the_standard_library_gives() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut taken = 0;
        for _ in 0..50_000 {
            let mut text = Vec::from_iter((0..random.usize(..19)).map(|_| random.choice(*b"00001234567899").unwrap()));
            for _ in 0..random.usize(..3) {
                text.insert(random.usize(..=text.len()), random.choice(*b"......-e/+").unwrap());
            }
            let text = [&b"-"[..random.usize(..2)], &text].concat();
            if let Some(quick) = quick_float(&[&text[..], b",1.3.5678901234567"].concat(), text.len()) {
                let text = String::from_utf8(text).unwrap();
                assert_eq!(Ok(quick.to_bits()), text.parse().map(f64::to_bits), "{text}");
                taken += 1;
            }
        }
        assert!(taken > 15_000, "{taken}");
    }

    #[test]
    fn a_quick_timestamp_agrees_with_the_plain_one() {
        let (mut random, mut taken) = (fastrand::Rng::with_seed(6), 0);
        for _ in 0..20_000 {
            let (local, zone) = ("2024-02-29T23:59:58.1234567890", random.choice(["", "Z", "+00", "+00:00"]).unwrap());
            let mut text = [&local[..random.usize(15..=local.len())], zone].concat().into_bytes();
            let at = random.usize(..text.len());
            text[at] = random.choice([text[at], b'0', b'2', b'6', b' ', b':']).unwrap();
            for ty in [ColumnType::Timestamp, ColumnType::UtcTimestamp] {
                if let Some(quick) = quick_timestamp(&[&text[..], &[b'1'; 16]].concat(), text.len(), &ty) {
                    assert_eq!(Some(quick.into()), crate::data::parse_value(&text, &ty), "{}", text.escape_ascii());
                    taken += 1;
                }
            }
        }
        assert!(taken > 3000, "{taken}");
    }

    #[test]
    fn quick_forms_agree_with_the_plain_ones() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut taken = [0; 3];
        for _ in 0..30_000 {
            let mut text = match random.u8(..3) {
                0 => (random.i64(..) >> random.u32(..64)).to_string(),
                1 => format!("{}.{:02}", random.i64(..) >> random.u32(..64), random.u8(..100)),
                _ => format!("{:04}-{:02}-{:02}", random.u16(..10_000), random.u8(..14), random.u8(..33)),
            }
            .into_bytes();
            if random.u8(..4) == 0 {
                let at = random.usize(..text.len());
                text[at] = random.choice(*b"-./: 0\xb5\xff").unwrap();
            }
            let padded = [&text[..], b"-123.45678901234567"].concat();
            let pairs = [
                (quick_integer(&padded, text.len()), exact(&text, 0)),
                (quick_decimal(&padded, text.len(), 2, 100), parse_decimal(&text, 2)),
                (quick_date(&padded, text.len()).map(Into::into), parse_date(&text).map(Into::into)),
            ];
            for ((quick, plain), taken) in pairs.into_iter().zip(&mut taken) {
                assert!(quick.is_none() || quick.map(i128::from) == plain, "{}", text.escape_ascii());
                *taken += usize::from(quick.is_some());
            }
        }
        assert!(taken.iter().all(|&count| count > 3000), "{taken:?}");
    }
}
