//! The methods of strings.

use arrowset::ErrorKind;

use super::{check, check_fails};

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
