//! How a file spells numbers and dates, where that is not as Rust does.

use chrono::format::{Item, Parsed, StrftimeItems};
use chrono::{Datelike, NaiveDate};

use super::{CsvReadOptions, values};
use crate::data::time::{time_to_micros, timestamp_to_micros};
use crate::data::{ColumnType, parse_value};
use crate::error::{Error, Result};

/// Longer than any number that a person groups or writes with a comma.
const MAX_NUMBER_BYTES: usize = 128;

/// Some locales write this in place of a hyphen.
const MINUS_SIGN: &str = "\u{2212}";

pub struct Notation {
    /// `None` for a point that nobody has confirmed.
    decimal: Option<char>,
    thousands: Option<char>,
    date_formats: Vec<Vec<Item<'static>>>,
}

impl Notation {
    pub fn new(options: &CsvReadOptions) -> Result<Self> {
        let refuse = |message: String, help: &str| Error::plan(message).at("CSV options").with_help(help);
        let thousands = options.thousands_separator;
        let decimal = options.decimal_separator.or(thousands.map(|mark| if mark == '.' { ',' } else { '.' }));
        let is_part_of_number = |mark: &char| mark.is_alphanumeric() || matches!(mark, '+' | '-');
        if let Some(mark) = decimal
            .iter()
            .chain(&thousands)
            .copied()
            .find(is_part_of_number)
            .or(thousands.filter(|_| thousands == decimal))
        {
            let help = "give `decimal_separator` and `thousands_separator` different marks, such as ',' and '.'";
            return Err(refuse(format!("{mark:?} cannot separate the parts of a number"), help));
        }
        let date_formats = options.date_formats.iter().map(|format| {
            let help = "use the fields of `chrono::format::strftime`, as in \"%d/%m/%Y\"";
            let items = StrftimeItems::new(format).parse_to_owned();
            items.map_err(|_| refuse(format!("`date_format` {format:?} is not valid"), help))
        });
        Ok(Self { decimal, thousands, date_formats: date_formats.collect::<Result<_>>()? })
    }

    pub fn has_decimal_point(&self) -> bool {
        self.decimal.is_none_or(|mark| mark == '.')
    }

    pub fn has_date_formats(&self) -> bool {
        !self.date_formats.is_empty()
    }

    /// Whether this may be a thousand, as `1.000` is in German, and no option says.
    pub fn may_be_grouped(&self, text: &[u8]) -> bool {
        let digits = text.strip_prefix(b"-").or(text.strip_prefix(MINUS_SIGN.as_bytes())).unwrap_or(text);
        self.decimal.is_none() && digits.len() <= 7 && matches!(digits, [b'1'..=b'9', .., b'.', _, _, b'0'..=b'9'])
    }

    /// Gives `parse` the number as Rust spells it. Digits must be grouped properly, so `1,5` is never 15.
    #[inline]
    pub fn number<T>(&self, text: &[u8], parse: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        if self.has_decimal_point() && self.thousands.is_none() && !text.starts_with(MINUS_SIGN.as_bytes()) {
            return parse(text);
        }
        let mut buffer = [0; MAX_NUMBER_BYTES];
        let len = self.respell(std::str::from_utf8(text).ok()?, &mut buffer)?;
        parse(&buffer[..len])
    }

    fn respell(&self, text: &str, mut out: &mut [u8]) -> Option<usize> {
        use std::io::Write;
        // Spreadsheets group with a space that does not break.
        let is_grouping =
            |mark| Some(mark) == self.thousands || self.thousands == Some(' ') && matches!(mark, '\u{a0}' | '\u{202f}');
        let text = text.strip_prefix(MINUS_SIGN).inspect(|_| drop(out.write_all(b"-"))).unwrap_or(text);
        let (whole, fraction) =
            text.split_once(self.decimal.unwrap_or('.')).map_or((text, None), |(a, b)| (a, Some(b)));
        let mut groups = whole.split(is_grouping).enumerate().peekable();
        while let Some((position, group)) = groups.next() {
            let digits = if position == 0 { group.trim_start_matches(['+', '-']) } else { group };
            let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
            let fits = match (position, groups.peek()) {
                (0, None) => !group.contains('.'),
                (0, Some(_)) => is_number && matches!(digits.as_bytes(), [b'1'..=b'9', ..]) && digits.len() <= 3,
                // India puts all but the last three digits in pairs.
                (_, Some(_)) => is_number && matches!(digits.len(), 2 | 3),
                (_, None) => is_number && digits.len() == 3,
            };
            fits.then(|| out.write_all(group.as_bytes()))?.ok()?;
        }
        if let Some(fraction) = fraction {
            out.write_all(b".").and_then(|()| out.write_all(fraction.as_bytes())).ok()?;
        }
        Some(MAX_NUMBER_BYTES - out.len())
    }

    pub fn date(&self, text: &[u8]) -> Option<i32> {
        let days = |parsed: &Parsed| {
            let is_whole_day = is_midnight(parsed) && parsed.offset().is_none();
            Some(parsed.to_naive_date().ok().filter(|_| is_whole_day)?.to_epoch_days())
        };
        self.temporal(text, days, values::date)
    }

    /// A time of day or a timestamp.
    pub fn time(&self, text: &[u8], ty: &ColumnType) -> Option<i64> {
        let micros = |parsed: &Parsed| match (ty, parsed.offset()) {
            (ColumnType::Time, None) if !has_day(parsed) => parsed.to_naive_time().ok().map(time_to_micros),
            (ColumnType::Timestamp, None) if is_midnight(parsed) => {
                Some(timestamp_to_micros(parsed.to_naive_date().ok()?.into()))
            }
            (ColumnType::Timestamp, None) => parsed.to_naive_datetime_with_offset(0).ok().map(timestamp_to_micros),
            (ColumnType::UtcTimestamp, _) => Some(timestamp_to_micros(parsed.to_datetime().ok()?.naive_utc())),
            _ => None,
        };
        let standard = |text: &[u8]| i64::try_from(parse_value(text, ty)?).ok();
        self.temporal(text, micros, standard)
    }

    /// The value on which all the date formats that fit agree. Only if none fits does `standard` get the text.
    fn temporal<T: PartialEq>(
        &self,
        text: &[u8],
        convert: impl Fn(&Parsed) -> Option<T>,
        standard: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let mut readings = self.date_formats.iter().filter_map(|format| {
            let (text, mut parsed) = (std::str::from_utf8(text).ok()?, Parsed::new());
            chrono::format::parse(&mut parsed, text, format.iter()).ok()?;
            // chrono's `%Y` would take the 24 of `03/04/24` for a year in antiquity.
            let is_short =
                |day: NaiveDate| (0..100).contains(&day.year()) && !text.contains(&format!("{:04}", day.year()));
            convert(&parsed).filter(|_| !parsed.to_naive_date().is_ok_and(is_short))
        });
        match readings.next() {
            Some(first) => readings.all(|other| other == first).then_some(first),
            None => standard(text),
        }
    }
}

/// Also where the format has no time of day.
fn is_midnight(parsed: &Parsed) -> bool {
    let parts = [parsed.hour_div_12(), parsed.hour_mod_12(), parsed.minute(), parsed.second(), parsed.nanosecond()];
    parts.into_iter().flatten().all(|part| part == 0) && parsed.timestamp().is_none()
}

fn has_day(parsed: &Parsed) -> bool {
    parsed.day().is_some() || parsed.ordinal().is_some() || parsed.weekday().is_some()
}
