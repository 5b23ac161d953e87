//! Reads numbers and dates that are not spelt as Rust does: as the options say, or else as far as the file leaves no doubt.

use chrono::format::{Item, Parsed, StrftimeItems};

use super::CsvReadOptions;
use super::convention::Convention;
use super::dates::{WrittenDate, in_24_hours};
use super::numbers::{MINUS_SIGN, NumberForm, Respelt, group_mark, may_be_grouped};
use crate::data::time::{is_misparsed, time_to_nanos, timestamp_to_nanos};
use crate::data::{ColumnType, parse_value};
use crate::error::{Error, Result};
use crate::io::text::values;

pub struct Notation {
    /// `None` unless an option states a separator.
    pub decimal: Option<char>,
    pub thousands: Option<char>,
    date_formats: Vec<Vec<Item<'static>>>,
}

/// Gives that of the column, which may take a pass over the file.
pub type AskConvention<'a> = &'a dyn Fn() -> Convention;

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
        Ok(Self { decimal, thousands, ..Self::of_dates(&options.date_formats)? })
    }

    pub fn of_dates(formats: &[String]) -> Result<Self> {
        let date_formats = formats.iter().map(|format| {
            let help = "use the fields of `chrono::format::strftime`, as in \"%d/%m/%Y\"";
            let items = StrftimeItems::new(format).parse_to_owned();
            items.map_err(|_| Error::plan(format!("`date_format` {format:?} is not valid")).with_help(help))
        });
        Ok(Self { decimal: None, thousands: None, date_formats: date_formats.collect::<Result<_>>()? })
    }

    pub fn has_decimal_point(&self) -> bool {
        self.decimal.is_none_or(|mark| mark == '.')
    }

    pub fn has_date_formats(&self) -> bool {
        !self.date_formats.is_empty()
    }

    pub fn fits_date_format(&self, text: &[u8]) -> bool {
        let fits = |format: &Vec<Item>| {
            chrono::format::parse(&mut Parsed::new(), &String::from_utf8_lossy(text), format.iter()).is_ok()
        };
        self.date_formats.iter().any(fits)
    }

    /// Gives `parse` the number as Rust spells it.
    #[inline]
    pub fn number<T>(&self, text: &[u8], ask: AskConvention, parse: impl Fn(&[u8]) -> Option<T>) -> Option<T> {
        match self.decimal {
            None if !may_be_grouped(text)
                && let Some(value) = parse(text) =>
            {
                Some(value)
            }
            None => parse(Respelt::with_any_groups(text, decimal_separator(text, ask)?)?.text()),
            Some('.') if self.thousands.is_none() && !text.starts_with(MINUS_SIGN.as_bytes()) => parse(text),
            Some(decimal) => parse(Respelt::new(text, decimal, self.thousands)?.text()),
        }
    }

    /// `1.000` is a whole number as a fraction too, but is seldom meant as one.
    pub fn integer(&self, text: &[u8], ask: AskConvention) -> Option<i128> {
        match self.decimal.is_none().then(|| NumberForm::of(text)).flatten() {
            Some(NumberForm::Ambiguous(mark)) if decimal_separator(text, ask)? == mark => None,
            _ => self.number(text, ask, |number| values::exact(number, 0)),
        }
    }

    pub fn date(&self, text: &[u8], ask: AskConvention) -> Option<i32> {
        let days = |parsed: &Parsed| {
            let is_whole_day = is_midnight(parsed) && parsed.offset().is_none();
            Some(parsed.to_naive_date().ok().filter(|_| is_whole_day)?.to_epoch_days())
        };
        self.temporal(text, ask, days, values::date)
    }

    /// A time of day or a timestamp, in nanoseconds.
    pub fn time(&self, text: &[u8], ty: &ColumnType, ask: AskConvention) -> Option<i128> {
        let nanos = |parsed: &Parsed| match (ty, parsed.offset()) {
            (ColumnType::Time, None) if !has_day(parsed) => Some(time_to_nanos(parsed.to_naive_time().ok()?).into()),
            (ColumnType::Timestamp, None) if is_midnight(parsed) => {
                Some(timestamp_to_nanos(parsed.to_naive_date().ok()?.into()))
            }
            (ColumnType::Timestamp, None) => parsed.to_naive_datetime_with_offset(0).ok().map(timestamp_to_nanos),
            (ColumnType::UtcTimestamp, _) => Some(timestamp_to_nanos(parsed.to_datetime().ok()?.naive_utc())),
            _ => None,
        };
        self.temporal(text, ask, nanos, |text| parse_value(text, ty))
    }

    /// The value on which all the date formats that fit agree. Only if none fits does `standard` get the text.
    fn temporal<T: PartialEq>(
        &self,
        text: &[u8],
        ask: AskConvention,
        convert: impl Fn(&Parsed) -> Option<T>,
        standard: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let mut readings = self.date_formats.iter().filter_map(|format| {
            let (text, mut parsed) = (std::str::from_utf8(text).ok()?, Parsed::new());
            chrono::format::parse(&mut parsed, text, format.iter()).ok()?;
            convert(&parsed).filter(|_| !is_misparsed(&parsed, text))
        });
        match readings.next() {
            Some(first) => readings.all(|other| other == first).then_some(first),
            None if self.has_date_formats() => standard(text),
            None => standard(&in_24_hours(text))
                .or_else(|| standard(&in_24_hours(WrittenDate::of(text)?.respelt(|| ask().date_order)?.as_bytes()))),
        }
    }
}

/// The one under which a number is read if no option states it.
fn decimal_separator(text: &[u8], ask: AskConvention) -> Option<char> {
    match NumberForm::of(text)? {
        NumberForm::Whole | NumberForm::Point => Some('.'),
        NumberForm::Comma => (group_mark(text, ',').is_some() || ask().has_decimal_commas).then_some(','),
        NumberForm::Ambiguous('.') => ask().for_points,
        NumberForm::Ambiguous(_) => ask().for_commas,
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
