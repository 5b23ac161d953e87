//! Dates that do not start with their year, and times with AM or PM, and how ISO 8601 would spell them.

use std::borrow::Cow;

use chrono::Month;

use crate::data::time_text::parse_time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Such as `15.03.2024`, `3/15/2024 9:30` or `Mar 15, 2024`.
pub struct WrittenDate<'a> {
    /// The day and the month as they are written, and the mark after each.
    written: [&'a str; 3],
    /// The day and the month, in either order.
    parts: [u32; 2],
    year: &'a str,
    /// The time of day.
    rest: &'a str,
    /// Where the spelling tells it. Nobody who writes points puts the month first.
    pub order: Option<DateOrder>,
}

impl<'a> WrittenDate<'a> {
    /// It may still be no real day, or have a year of two digits.
    pub fn of(text: &'a [u8]) -> Option<Self> {
        let text = std::str::from_utf8(text).ok().filter(|text| text.len() >= 6)?;
        let (first, rest) = text.split_at(text.find(['/', '.', '-', ' ']).filter(|&len| len <= 9)?);
        let (mark, rest) = rest.split_at(1);
        let (second, rest) = rest.split_once(mark)?;
        let (year, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
        let number = |part: &str| part.parse().ok().filter(|_| part.len() <= 2 && !part.starts_with('+'));
        let month = |part: &str| Some(part.parse::<Month>().ok()?.number_from_month());
        let (parts, order) = match (number(first), number(second.trim_end_matches(','))) {
            (Some(day), None) => ([day, month(second)?], Some(DateOrder::DayFirst)),
            (None, Some(day)) => ([month(first)?, day], Some(DateOrder::MonthFirst)),
            // Versions and codes look like these.
            _ if mark == " " || year.len() == 2 && (mark == "-" || mark == "." && first.len() + second.len() < 4) => {
                return None;
            }
            (first, second) => ([first?, second?], (mark == ".").then_some(DateOrder::DayFirst)),
        };
        let (least, most) = (parts[0].min(parts[1]), parts[0].max(parts[1]));
        let is_date = (1..=12).contains(&least) && most <= 31 && matches!(year.len(), 2 | 4);
        (is_date
            && (rest.is_empty()
                || rest.strip_prefix(' ').is_some_and(|time| parse_time(&in_24_hours(time.as_bytes())).is_some())))
        .then_some(Self { written: [first, second, mark], parts, year, rest, order })
    }

    /// The order that a part above 12 proves.
    pub fn proven_order(&self) -> Option<DateOrder> {
        match self.parts {
            [13..=31, _] => Some(DateOrder::DayFirst),
            [_, 13..=31] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    pub fn has_century(&self) -> bool {
        self.year.len() == 4
    }

    /// The `date_format` that reads it.
    pub fn format(&self, order: DateOrder) -> String {
        let [first, second, mark] = self.written;
        let month = |part: &str| if part.starts_with(char::is_alphabetic) { "%B" } else { "%m" };
        let comma = if second.ends_with(',') { "," } else { "" };
        let (first, second) = if order == DateOrder::DayFirst { ("%d", month(second)) } else { (month(first), "%d") };
        let (hour, half) = if self.rest.ends_with(['M', 'm']) { ("%I", " %p") } else { ("%H", "") };
        let time = match self.rest.matches(':').count() {
            0 => String::new(),
            1 => format!(" {hour}:%M{half}"),
            _ => format!(" {hour}:%M:%S%.f{half}"),
        };
        format!("{first}{mark}{second}{comma}{mark}{}{time}", if self.has_century() { "%Y" } else { "%y" })
    }

    /// `of_column` is asked only if the spelling does not tell the order.
    pub fn respelt(&self, of_column: impl FnOnce() -> Option<DateOrder>) -> Option<String> {
        let [first, second] = self.parts;
        let order = self.order.or((first == second).then_some(DateOrder::DayFirst)).or_else(of_column)?;
        let (day, month) = if order == DateOrder::DayFirst { (first, second) } else { (second, first) };
        self.has_century().then(|| format!("{}-{month}-{day}{}", self.year, self.rest))
    }
}

/// The same text, with the hour of a closing `9:30 PM` counted to 24.
pub fn in_24_hours(text: &[u8]) -> Cow<'_, [u8]> {
    let respell = || {
        let [clock @ .., half @ (b'A' | b'a' | b'P' | b'p'), b'M' | b'm'] = text else { return None };
        let (before, after) = std::str::from_utf8(clock).ok()?.trim_end().split_once(':')?;
        let (date, hour) = before.split_at(before.rfind(' ').map_or(0, |space| space + 1));
        let hour = hour.parse::<u8>().ok().filter(|hour| (1..=12).contains(hour))? % 12;
        Some(format!("{date}{}:{after}", if half.eq_ignore_ascii_case(&b'p') { hour + 12 } else { hour }))
    };
    respell().map_or(Cow::Borrowed(text), |respelt| respelt.into_bytes().into())
}
