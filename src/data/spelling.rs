//! The text of single values: floats and booleans, and the times, characters, variants and UUIDs held as integers.

use std::fmt::Debug;
use std::io::Write;

use super::time_text::{
    parse_duration, parse_time, parse_timestamp, write_date, write_duration, write_time, write_timestamp,
};
use super::{ColumnType, write_decimal};

/// The places of the hyphens in a UUID.
const HYPHENS: [usize; 4] = [8, 13, 18, 23];

/// Appends the text of a value of any type whose physical form is an integer. Under a null, any value will do.
#[inline]
pub fn write_value(value: i128, ty: &ColumnType, out: &mut Vec<u8>) {
    match ty {
        ColumnType::Date => write_date(value as i32, out),
        ColumnType::Time => write_time(value as i64, out),
        ColumnType::Timestamp => write_timestamp(value, out),
        ColumnType::UtcTimestamp => {
            write_timestamp(value, out);
            out.push(b'Z');
        }
        ColumnType::Duration => write_duration(value, out),
        ColumnType::Char => {
            out.extend_from_slice(char::from_u32(value as u32).unwrap_or_default().encode_utf8(&mut [0; 4]).as_bytes());
        }
        ColumnType::Enum(ty) => out.extend_from_slice(ty.variants.get(value as usize).unwrap_or(&"").as_bytes()),
        ColumnType::Uuid => {
            let mut bits = (value ^ i128::MIN) as u128;
            out.extend((0..36).map(|place| {
                if HYPHENS.contains(&place) {
                    return b'-';
                }
                bits = bits.rotate_left(4);
                b"0123456789abcdef"[bits as usize & 15]
            }));
        }
        ColumnType::Decimal(scale) => write_decimal(value, *scale, out),
        _ => write_decimal(value, 0, out),
    }
}

/// As `{:?}` does. `zmij` is several times faster, but has other rules for when and how to write an exponent.
#[inline]
pub fn write_float<F: zmij::Float + Into<f64> + Debug + Copy>(value: F, out: &mut Vec<u8>) {
    let magnitude = value.into().abs();
    if (1e-4..1e12).contains(&magnitude) || magnitude == 0.0 {
        out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes());
    } else {
        write!(out, "{value:?}").expect("a Vec takes every write");
    }
}

/// `true` or `false` in any case, `1` or `0`.
#[inline]
pub fn parse_bool(text: &[u8]) -> Option<bool> {
    let is = |word: &[u8], digit: &[u8]| text == digit || text.eq_ignore_ascii_case(word);
    if is(b"true", b"1") { Some(true) } else { is(b"false", b"0").then_some(false) }
}

/// The physical value of a time, timestamp, duration, `char`, enum or UUID. It fits the type's physical form.
#[inline]
pub fn parse_value(text: &[u8], ty: &ColumnType) -> Option<i128> {
    Some(match ty {
        ColumnType::Time => parse_time(text)?.into(),
        ColumnType::Timestamp => parse_timestamp(text).filter(|(_, offset)| offset.is_none())?.0,
        ColumnType::UtcTimestamp => {
            parse_timestamp(text).and_then(|(local, offset)| Some(local - i128::from(offset?)))?
        }
        ColumnType::Duration => parse_duration(text)?,
        ColumnType::Char => u32::from(std::str::from_utf8(text).ok()?.parse::<char>().ok()?).into(),
        ColumnType::Enum(ty) => parse_variant(text, ty.variants)? as i128,
        ColumnType::Uuid => parse_uuid(text)? as i128 ^ i128::MIN,
        _ => return None,
    })
}

/// What [`parse_value`] takes, as advice after it has failed. `None` for the types that it does not parse.
pub fn spelling_of(ty: &ColumnType) -> Option<String> {
    let form = match ty {
        ColumnType::Time => "a time of day as HH:MM:SS",
        ColumnType::Timestamp => "YYYY-MM-DD HH:MM:SS without a zone (with one, declare `DateTime<Utc>`)",
        ColumnType::UtcTimestamp => {
            "YYYY-MM-DD HH:MM:SS and then Z or an offset (without one, declare `NaiveDateTime`)"
        }
        ColumnType::Duration => "a duration as PT90S, P1DT2H or H:MM:SS",
        ColumnType::Char => "exactly one character",
        ColumnType::Enum(ty) => {
            &format!("one of `{}` (`#[record(rename = \"..\")]` respells a variant)", ty.variants.join("`, `"))
        }
        ColumnType::Uuid => "32 hexadecimal digits, with or without the four hyphens",
        _ => return None,
    };
    Some(format!("expected {form}; for anything else, read a `String` and convert it"))
}

/// The exact name, or else the only one that differs just in the case of its letters.
fn parse_variant(text: &[u8], variants: &[&str]) -> Option<usize> {
    variants.iter().position(|variant| variant.as_bytes() == text).or_else(|| {
        let mut alike = (0..variants.len()).filter(|&variant| variants[variant].as_bytes().eq_ignore_ascii_case(text));
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn parse_uuid(text: &[u8]) -> Option<u128> {
    let has_hyphens = text.len() == 36 && HYPHENS.iter().all(|&place| text[place] == b'-');
    let mut digits = text.iter().enumerate().filter(|(place, _)| !(has_hyphens && HYPHENS.contains(place)));
    let bits = digits.try_fold(0, |bits, (_, &digit)| Some(bits << 4 | u128::from(char::from(digit).to_digit(16)?)));
    bits.filter(|_| has_hyphens || text.len() == 32)
}
