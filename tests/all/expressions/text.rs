//! The methods of strings.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails, date};

const TEXTS: [&str; 7] =
    ["", "a", "ab\0", "naïve", "twelve bytes", "thirteen byte", "größer als die zwölf Bytes einer Sicht"];

#[test]
fn searches_agree_with_str() {
    for part in ["", "a", "a\0", "ï", "twel", "twelv", "bytes", "größer als die", "Sicht"] {
        let expected = TEXTS.map(|text| (text.contains(part), text.starts_with(part), text.ends_with(part)));
        check(TEXTS, |s| (s.contains(part), s.starts_with(part), s.ends_with(part)), expected);
    }
}

#[test]
fn a_column_can_be_searched_for() {
    let rows = [("abc", Some("a")), ("abc", Some("bc")), ("abc", None)];
    let (yes, no) = (Some(true), Some(false));
    let expected = [(yes, yes, no), (yes, no, yes), (None, None, None)];
    check(rows, |(s, part)| (s.contains(part), s.starts_with(part), s.ends_with(part)), expected);
}

#[test]
fn like_matches_the_whole_string() {
    let rows = [Some("no special requests"), Some("requests special"), None];
    check(rows, |s| s.like("%special%requests%"), [Some(true), Some(false), None]);
    check(["né%", "née", "né%!"], |s| s.like(r"n_\%"), [true, false, false]);
    check_fails(["a"], |s| s.like("a\\"), ErrorKind::Plan, &["ends in a backslash"]);
}

#[test]
fn substring_counts_characters_and_stops_at_the_end() {
    let part = |skipped, count| TEXTS.map(|text| text.chars().skip(skipped).take(count).collect::<String>());
    check(TEXTS, |s| s.substring(..3), part(0, 3));
    check(TEXTS, |s| s.substring(3..), part(3, 99));
    check(TEXTS, |s| s.substring(2..=20).substring(1..), part(3, 18));
    check(TEXTS, |s| s.substring(4..4), part(4, 0));
}

#[test]
fn rewritten_strings_agree_with_str() {
    let texts = TEXTS.iter().chain(&["  ΟΔΟΣ İß\t", " a,,b, ", "aaaaaaaaaaaaaaa"]);
    let each = |rewrite: fn(&str) -> String| texts.clone().map(move |text| rewrite(text));
    check(texts.clone(), |s| s.to_lowercase(), each(str::to_lowercase));
    check(texts.clone(), |s| s.to_uppercase(), each(str::to_uppercase));
    check(texts.clone(), |s| s.replace("aa", "é"), each(|s| s.replace("aa", "é")));
    check(texts.clone(), |s| s.concat("-").concat(s), each(|s| format!("{s}-{s}")));
    let trimmed = texts.clone().map(|s| (s.trim(), s.trim_start(), s.trim_end()));
    check(texts.clone(), |s| (s.trim(), s.trim_start(), s.trim_end()), trimmed);
    let lengths = texts.clone().map(|s| (s.len() as i64, s.chars().count() as i64, s.is_empty()));
    check(texts.clone(), |s| (s.len(), s.char_count(), s.is_empty()), lengths);
    let pieces = texts.clone().map(|s| (Vec::from_iter(s.split(',')), Vec::from_iter(s.split_whitespace())));
    check(texts.clone(), |s| (s.split(","), s.split_whitespace()), pieces);
    check(texts.clone(), |s| s.split_nth(" ", 1), texts.clone().map(|s| s.split(' ').nth(1)));
    check([("a", None), ("a", Some("b"))], |(a, b)| a.concat(b), [None, Some("ab")]);
    check_fails(["a"], |s| s.split(""), ErrorKind::Plan, &["the empty string"]);
}

#[test]
fn parsing_fails_or_gives_none() {
    check([Some(" 12 "), None], |s| s.parse::<u8>(), [Some(12_u8), None]);
    check(["-7", "128", "", "1.0"], |s| s.try_parse::<i8>(), [Some(-7_i8), None, None, None]);
    check(["1.5", "1.555"], |s| s.try_parse::<Decimal<2>>(), [Some(dec!(1.50)), None]);
    check(["2024-02-29", "2023-02-29"], |s| s.try_parse::<NaiveDate>(), [Some(date("2024-02-29")), None]);
    check(["29.02.2024", "x"], |s| s.try_parse_with::<NaiveDate>("%d.%m.%Y"), [Some(date("2024-02-29")), None]);
    check(["n/a", "4"], |s| when(s.ne("n/a"), s.parse::<i32>()).otherwise(0), [0, 4]);
    check_fails(["1", "one"], |s| s.parse::<i32>(), ErrorKind::Data, &["expected i32, found \"one\"", "try_parse"]);
}

#[test]
fn values_print_as_in_a_csv_file() {
    let row = (-3, 0.5, dec!(1.50), true, date("2024-02-29"));
    check(
        [row],
        |r| (r.0.to_string(), r.1.to_string(), r.2.to_string(), r.3.to_string(), r.4.to_string()),
        [("-3", "0.5", "1.50", "true", "2024-02-29")],
    );
}

#[cfg(feature = "regex")]
#[test]
fn regular_expressions_match_extract_and_replace() {
    let rows = [Some("order 17 of 2024"), Some("none"), None];
    check(rows, |s| s.regex_is_match(r"\d{4}$"), [Some(true), Some(false), None]);
    check(rows, |s| s.regex_extract(r"order (\d+)", 1), [Some("17"), None, None]);
    check(rows, |s| s.regex_replace(r"(\d+)", "<${1}>"), [Some("order <17> of <2024>"), Some("none"), None]);
    check_fails(rows, |s| s.regex_is_match("("), ErrorKind::Plan, &["not a usable regular expression"]);
    check_fails(rows, |s| s.regex_extract("a", 1), ErrorKind::Plan, &["has no group 1"]);
}

#[test]
fn an_affix_is_stripped_once_if_it_is_there() {
    let rows = [("éé and a long rest é", Some("é")), ("abc", Some("")), ("abc", Some("b")), ("abc", None)];
    let expected = [("é and a long rest é", "éé and a long rest "), ("abc", "abc"), ("abc", "abc")];
    let expected = expected.map(|(start, end)| (Some(start), Some(end))).into_iter().chain([(None, None)]);
    check(rows, |(text, affix)| (text.strip_prefix(affix), text.strip_suffix(affix)), expected);
    check(
        ["a", "c"],
        |affix| (lit("abc").strip_prefix(affix), lit("abc").find(affix)),
        [("bc", Some(0_i64)), ("abc", Some(2))],
    );
}

#[test]
fn padding_never_shortens() {
    check([-1, 2, 4], |width| lit("éa").pad_start(width, '0'), ["éa", "éa", "00éa"]);
    check_fails(["a"], |text| text.pad_end(i64::MAX, ' '), ErrorKind::Arithmetic, &["shorter than 4 GiB"]);
}
