//! Dates, times and durations as ISO 8601 text. Times are nanoseconds, and finer digits are refused.

use std::io::Write;

use chrono::NaiveDate;

use super::time::{MAX_DURATION, NANOS_PER_DAY, NANOS_PER_SECOND, split_nanos, timestamp_at};

const NANOS_PER_MINUTE: i64 = 60 * NANOS_PER_SECOND;
const NANOS_PER_HOUR: i64 = 60 * NANOS_PER_MINUTE;

/// ISO 8601, for any number of days since 1970, which is more than chrono's dates cover.
#[inline(always)]
pub fn write_date(days: i32, out: &mut Vec<u8>) {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    const DAYS_IN_4_YEARS: u32 = 1461;
    /// Whole cycles of 400 years, enough to make every day positive.
    const CYCLES: i64 = 15_000;
    // Years are counted from 1 March here, so that a leap day is the last of its year.
    let quarter_days = 4 * (i64::from(days) + 719_468 + CYCLES * DAYS_IN_400_YEARS as i64) as u64 + 3;
    let (century, quarter_days) = (quarter_days / DAYS_IN_400_YEARS, (quarter_days % DAYS_IN_400_YEARS) as u32 | 3);
    let (year, day) = (quarter_days / DAYS_IN_4_YEARS, quarter_days % DAYS_IN_4_YEARS / 4);
    let year = 100 * century as i64 + i64::from(year) + i64::from(day >= DAYS_FROM_MARCH_TO_JANUARY) - 400 * CYCLES;
    if let 0..=9999 = year {
        let ([a, b], [c, d]) = (two_digits(year as u32 / 100), two_digits(year as u32 % 100));
        out.extend_from_slice(&[a, b, c, d]);
    } else {
        write!(out, "{year:+05}").expect("a Vec takes every write");
    }
    out.extend_from_slice(&MONTHS_AND_DAYS[day as usize]);
}

const DAYS_FROM_MARCH_TO_JANUARY: u32 = 306;

/// `-MM-DD` by the days since 1 March, from which on every five months have 153 days.
static MONTHS_AND_DAYS: [[u8; 6]; 366] = {
    let mut table = [[0; 6]; 366];
    let mut day = 0;
    while day < 366 {
        let ([a, b], [c, d]) =
            (two_digits(((5 * day + 2) / 153 + 2) % 12 + 1), two_digits((5 * day + 2) % 153 / 5 + 1));
        table[day as usize] = [b'-', a, b, b'-', c, d];
        day += 1;
    }
    table
};

const fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

/// `HH:MM:SS`, and three, six or nine more digits if they are needed.
pub fn write_time(nanos: i64, out: &mut Vec<u8>) {
    let nanos = nanos.rem_euclid(NANOS_PER_DAY);
    let (seconds, mut fraction) = ((nanos / NANOS_PER_SECOND) as u32, (nanos % NANOS_PER_SECOND) as u32);
    let [[a, b], [c, d], [e, f]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    out.extend_from_slice(&[a, b, b':', c, d, b':', e, f]);
    out.extend((fraction != 0).then_some(b'.'));
    while fraction != 0 {
        let (first, [second, third]) = (fraction / 100_000_000, two_digits(fraction / 1_000_000 % 100));
        out.extend_from_slice(&[b'0' + first as u8, second, third]);
        fraction = fraction % 1_000_000 * 1000;
    }
}

pub fn write_timestamp(nanos: i128, out: &mut Vec<u8>) {
    let (day, time) = split_nanos(nanos, NANOS_PER_DAY);
    write_date(day as i32, out);
    out.push(b'T');
    write_time(time, out);
}

/// As chrono does, for any length: `PT90.5S`.
pub fn write_duration(nanos: i128, out: &mut Vec<u8>) {
    if nanos == 0 {
        return out.extend_from_slice(b"P0D");
    }
    out.extend_from_slice(if nanos < 0 { b"-PT" } else { b"PT" });
    super::write_decimal(nanos.saturating_abs(), 9, out);
    while out.pop_if(|last| *last == b'0').is_some() {}
    out.pop_if(|last| *last == b'.');
    out.push(b'S');
}

/// `H:MM`, `H:MM:SS` or `H:MM:SS.fff`.
pub fn parse_time(mut text: &[u8]) -> Option<i64> {
    take_time(&mut text).filter(|_| text.is_empty())
}

/// The days since 1970 of a date such as `2024-03-04` or `2024/3/4`. Midnight may follow, as spreadsheets add it.
pub fn parse_date(mut text: &[u8]) -> Option<i32> {
    let day = take_date(&mut text)?;
    (parse_time_after_date(text)? == (0, None)).then(|| day.to_epoch_days())
}

/// A date, and perhaps `T` or a space and a time. Also gives the offset from UTC, if one follows the time.
pub fn parse_timestamp(mut text: &[u8]) -> Option<(i128, Option<i64>)> {
    let day = take_date(&mut text)?.to_epoch_days();
    let (time, offset) = parse_time_after_date(text)?;
    Some((timestamp_at(day.into(), time), offset))
}

fn parse_time_after_date(mut text: &[u8]) -> Option<(i64, Option<i64>)> {
    let [b'T' | b't' | b' ', time @ ..] = text else { return text.is_empty().then_some((0, None)) };
    text = time;
    let time = take_time(&mut text)?;
    let offset = match text.trim_ascii_start() {
        b"" => None,
        b"Z" | b"z" | b"UTC" => Some(0),
        [b'+', offset @ ..] => Some(parse_offset(offset)?),
        [b'-', offset @ ..] => Some(-parse_offset(offset)?),
        _ => return None,
    };
    Some((time, offset))
}

/// `P1DT2H3M4.5S`, `26:03:04.5` or `1 days 02:03:04.5`. Months and years are refused, since their length varies.
pub fn parse_duration(mut text: &[u8]) -> Option<i128> {
    let sign = if skip(&mut text, b"-") { -1 } else { 1 };
    let nanos = if skip(&mut text, b"P") {
        sign * parse_periods(text)?
    } else {
        let mut rest = text;
        let days = take_number(&mut rest, 1..=9).filter(|_| skip(&mut rest, b" day"));
        // Python gives the sign to the days alone: `-1 day, 23:00:00` is an hour ago.
        let (days, sign) = match days {
            None => (0, sign),
            Some(days) => {
                for part in [b"s", b",", b" ", b"+"] {
                    skip(&mut rest, part);
                }
                text = if rest.is_empty() { b"0:00" } else { rest };
                (sign * i128::from(days), 1)
            }
        };
        days * i128::from(NANOS_PER_DAY) + sign * take_clock(&mut text).filter(|_| text.is_empty())?
    };
    (nanos.abs() <= MAX_DURATION).then_some(nanos)
}

fn parse_periods(mut text: &[u8]) -> Option<i128> {
    let mut total = None;
    let days = [(b"W", 7 * NANOS_PER_DAY), (b"D", NANOS_PER_DAY)];
    let hours = [(b"H", NANOS_PER_HOUR), (b"M", NANOS_PER_MINUTE), (b"S", NANOS_PER_SECOND)];
    for (start, units) in [(&b""[..], &days[..]), (b"T", &hours)] {
        if !skip(&mut text, start) {
            break;
        }
        for &(letter, unit) in units {
            let mut rest = text;
            let Some(count) = take_number(&mut rest, 1..=18) else { break };
            let fraction = if unit == NANOS_PER_SECOND { take_fraction(&mut rest)? } else { 0 };
            if skip(&mut rest, letter) {
                *total.get_or_insert(0) += i128::from(count) * i128::from(unit) + i128::from(fraction);
                text = rest;
            }
        }
    }
    total.filter(|_| text.is_empty())
}

/// `HH`, `HHMM` or `HH:MM`.
fn parse_offset(mut text: &[u8]) -> Option<i64> {
    let hours = take_number(&mut text, 2..=2).filter(|&hours| hours < 24)?;
    let minutes = if skip(&mut text, b":") || !text.is_empty() { take_sixtieths(&mut text)? } else { 0 };
    text.is_empty().then_some(hours * NANOS_PER_HOUR + minutes * NANOS_PER_MINUTE)
}

/// A day that starts with its whole year, so that `03-04-24` is none.
fn take_date(text: &mut &[u8]) -> Option<NaiveDate> {
    let year = match () {
        _ if skip(text, b"-") => -take_number(text, 4..=6)?,
        _ if skip(text, b"+") => take_number(text, 4..=6)?,
        _ => take_number(text, 4..=4)?,
    };
    let mark = *text.first().filter(|mark| matches!(mark, b'-' | b'/' | b'.'))?;
    let mut part = || skip(text, &[mark]).then(|| take_number(text, 1..=2)).flatten();
    NaiveDate::from_ymd_opt(year as i32, part()? as u32, part()? as u32)
}

fn take_time(text: &mut &[u8]) -> Option<i64> {
    i64::try_from(take_clock(text)?).ok().filter(|&nanos| nanos < NANOS_PER_DAY)
}

/// Any number of hours, then minutes and perhaps seconds.
fn take_clock(text: &mut &[u8]) -> Option<i128> {
    let hours = take_number(text, 1..=9).filter(|_| skip(text, b":"))?;
    let minutes = take_sixtieths(text)?;
    let nanos = if skip(text, b":") { take_sixtieths(text)? * NANOS_PER_SECOND + take_fraction(text)? } else { 0 };
    Some(i128::from(hours) * i128::from(NANOS_PER_HOUR) + i128::from(minutes * NANOS_PER_MINUTE + nanos))
}

fn take_sixtieths(text: &mut &[u8]) -> Option<i64> {
    take_number(text, 2..=2).filter(|&count| count < 60)
}

/// The nanoseconds after a point, which are 0 without one.
fn take_fraction(text: &mut &[u8]) -> Option<i64> {
    if !skip(text, b".") {
        return Some(0);
    }
    let before = text.len();
    let nanos = take_number(text, 1..=9)? * 10_i64.pow((9 - (before - text.len())) as u32);
    while skip(text, b"0") {}
    Some(nanos)
}

#[inline]
fn take_number(text: &mut &[u8], digits: std::ops::RangeInclusive<usize>) -> Option<i64> {
    let len = text.iter().take(*digits.end()).take_while(|byte| byte.is_ascii_digit()).count();
    let number = text.split_off(..len)?.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0'));
    digits.contains(&len).then_some(number)
}

#[inline]
fn skip(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::testing::written;
    use crate::data::time::{duration_from_nanos, time_from_nanos, timestamp_from_nanos};

    #[test]
    fn dates_agree_with_chrono() {
        for days in (-1000..20_000).chain((-90_000_000..90_000_000).step_by(9973)) {
            assert_eq!(written(days, write_date), NaiveDate::from_epoch_days(days).unwrap().to_string());
        }
        assert_eq!(written(i32::MIN, write_date), "-5877641-06-23");
        assert_eq!(written(i32::MAX, write_date), "+5881580-07-11");
    }

    #[test]
    fn times_agree_with_chrono_and_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let unit = 1000_i128.pow(random.u32(..4));
            let nanos = (random.i128(..) >> random.u32(56..100)) / unit * unit;
            let (timestamp, of_day) = (written(nanos, write_timestamp), split_nanos(nanos, NANOS_PER_DAY).1);
            assert_eq!(written(nanos, write_duration), duration_from_nanos(nanos).unwrap().to_string());
            assert_eq!(timestamp, format!("{:?}", timestamp_from_nanos(nanos).unwrap()));
            assert_eq!(parse_timestamp(timestamp.as_bytes()), Some((nanos, None)));
            assert_eq!(parse_time(time_from_nanos(of_day).unwrap().to_string().as_bytes()), Some(of_day));
            assert_eq!(parse_duration(written(nanos, write_duration).as_bytes()), Some(nanos));
        }
    }

    #[test]
    fn a_damaged_timestamp_is_refused_or_read_as_chrono_reads_it() {
        let (mut random, mut compared) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..20_000 {
            let mut text = b"2024-02-29T23:59:58.123+01:30".to_vec();
            for _ in 0..random.u8(1..3) {
                let at = random.usize(..text.len());
                text[at] = random.choice(*b"01239:-+.TZP ").unwrap();
            }
            let _ = (parse_duration(&text[random.usize(..text.len())..]), parse_time(&text[11..]));
            let stock = chrono::DateTime::parse_from_rfc3339(std::str::from_utf8(&text).unwrap());
            match (parse_timestamp(&text), stock) {
                (Some((local, offset)), Ok(stock)) => {
                    let instant = offset.and_then(|offset| timestamp_from_nanos(local - i128::from(offset)));
                    assert_eq!(instant, Some(stock.naive_utc()), "{stock}");
                    compared += 1;
                }
                (None, Ok(stock)) => panic!("{stock} is refused"),
                (_, Err(_)) => {}
            }
        }
        assert!(compared > 1000, "{compared}");
    }

    #[test]
    fn takes_the_forms_that_other_programs_write() {
        let (hour, day) = (i128::from(NANOS_PER_HOUR), i128::from(NANOS_PER_DAY));
        for text in ["1970-01-02", "1970/1/2", "1970.01.2 0:00", "+1970-1-02T00:00:00.000"] {
            assert_eq!((parse_date(text.as_bytes()), parse_timestamp(text.as_bytes())), (Some(1), Some((day, None))));
        }
        for text in ["1970-01-02 00:01", "1970-01-02T00:00Z", "1970-01/02", "1970-01-002"] {
            assert_eq!(parse_date(text.as_bytes()), None, "{text}");
        }
        assert_eq!(parse_timestamp(b"1970-01-01 1:00 UTC"), Some((hour, Some(0))));
        assert_eq!(
            parse_timestamp(b"1970-01-01 00:00:00.000001901000-0130"),
            Some((1901, Some(-NANOS_PER_HOUR * 3 / 2)))
        );
        assert_eq!(parse_time(b"00:00:00.0000000001"), None);
        for text in ["P1DT1H", "PT25H", "25:00", "1 days 01:00:00", "1 day, 1:00:00"] {
            assert_eq!(parse_duration(text.as_bytes()), Some(day + hour), "{text}");
        }
        for text in ["-PT1H", "-1:00:00", "-1 days +23:00:00"] {
            assert_eq!(parse_duration(text.as_bytes()), Some(-hour), "{text}");
        }
        for text in ["", "P", "P1M", "P1Y", "PT1S1H", "12", "1:60", "PT999999999999999999H"] {
            assert_eq!(parse_duration(text.as_bytes()), None, "{text}");
        }
        for text in ["03-04-24", "2023-02-29", "2024-01-01 24:00", "2024-01-01 1:00 PM", "2024-01-01T01:00+1"] {
            assert_eq!(parse_timestamp(text.as_bytes()), None, "{text}");
        }
    }
}
