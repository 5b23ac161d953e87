//! No guess about numbers and dates changes a value.

use super::*;
use crate::harness::assert_ordered;

/// A column of values beside one of names.
fn column(delimiter: char, values: &str) -> String {
    values.split('|').fold(format!("name{delimiter}x\n"), |text, value| format!("{text}a{delimiter}{value}\n"))
}

#[derive(Record, Debug)]
struct Only<T: Record> {
    x: T,
}

fn declared<T: Record + Debug>(text: &str) -> String {
    as_records::<Only<T>>(text, plain()).replace("Only { x: ", "").replace(" }", "")
}

#[test]
fn numbers_that_leave_no_doubt_read_like_clean_ones() {
    let cases = [
        (';', "7,5|-0,25", [7.5, -0.25]),
        (';', "2.500|1.234,5", [2500.0, 1234.5]),
        (';', "2,500|0,5", [2.5, 0.5]),
        (';', "2.500|0.5", [2.5, 0.5]),
        (';', "1\u{a0}234,5|\u{2212}3", [1234.5, -3.0]),
        (';', "1'234.5|3", [1234.5, 3.0]),
        (',', "\"2,500\"|\"1,234.5\"", [2500.0, 1234.5]),
        (',', "\"1,000,000\"|3", [1e6, 3.0]),
        (',', "2.500|3.125", [2.5, 3.125]),
        (',', "2.125|3", [2.125, 3.0]),
        ('\t', "2.500|3.125", [2.5, 3.125]),
    ];
    for (delimiter, values, expected) in cases {
        let file = file(&column(delimiter, values));
        assert_ordered(|env| env.read_csv::<Only<f64>>(&file).select(|row| row.x), expected);
        assert_ordered(|env| env.read_csv::<Row>(&file).select(|row| row.field::<f64>("x")), expected);
    }
    assert_eq!(as_rows("n;x\n2.500;0,5\n75;1,5\n", plain()), "n|x (2500,0.5) (75,1.5)");
    assert_eq!(declared::<i64>(&column(',', "1.2e1|12.0")), "[12, 12]");
}

#[test]
fn a_number_in_doubt_is_refused_as_any_type() {
    let late = format!("{}2.500", "75|".repeat(5000));
    for (delimiter, values) in [
        (';', "75|2.500"),
        (';', "2.500|3.125"),
        (',', "75|2.500"),
        ('\t', "75|2.125"),
        (',', "75|\"2,500\""),
        (';', &late),
    ] {
        let text = column(delimiter, values);
        for outcome in [
            declared::<i64>(&text),
            declared::<f32>(&text),
            declared::<f64>(&text),
            declared::<Decimal<3>>(&text),
            as_rows(&text, plain()),
        ] {
            assert_refused(&outcome, &["line", "thousands_separator"]);
        }
    }
    assert_refused(&as_rows("lat;x\n48.137;0,5\n52.520;1,5\n", plain()), &["line 2", "`lat`"]);
    assert_refused(&as_rows(&column(',', "555 123 456|555 987 654"), plain()), &["text_column"]);
    assert_refused(&as_rows("people\n1.234\n950\n", plain()), &["thousands_separator"]);
    assert_refused(&as_rows("sum;day\n1.200;15.03\n12.000;16.03\n", plain()), &["thousands_separator"]);
    assert_refused(&as_rows(&column(',', "612 345 678|698765432"), plain()), &["text_column"]);
    for (first, second) in
        [("192.168.100.200", "0"), ("3.9", "3.10"), ("20-11-05", "20-11-06"), ("15.03.2024 09:30 Uhr", "15.03.2024")]
    {
        assert_eq!(
            as_rows(&column(',', &format!("{first}|{second}")), plain()),
            format!("name|x (a,{first}) (a,{second})")
        );
    }
    assert_refused(&declared::<f32>(&column(',', "1e39")), &["out of range"]);
}

#[test]
fn a_late_value_settles_the_earlier_ones() {
    let numbers = file(&column(';', &format!("{}0,5", "2.500|".repeat(3000))));
    assert_ordered(|env| env.read_csv::<Only<f64>>(&numbers).first(1).select(|row| row.x), [2500.0]);
    let dates = column(',', &format!("{}01/13/2024", "01/02/2024|".repeat(3000)));
    assert!(declared::<NaiveDate>(&dates).starts_with("[2024-01-02, "));
}

#[test]
fn dates_that_leave_no_doubt_read_like_clean_ones() {
    for values in
        ["02.01.2024|13.1.2024", "2/1/2024|13/1/2024", "01-02-2024|01-13-2024", "2 Jan 2024|\"January 13, 2024\""]
    {
        assert_eq!(declared::<NaiveDate>(&column(',', values)), "[2024-01-02, 2024-01-13]");
        assert_eq!(as_rows(&column(',', values), plain()), "name|x (a,2024-01-02) (a,2024-01-13)");
    }
    let timed = column(',', "1/13/2024 12:05 AM|1/2/2024 1:30:15 PM");
    assert_eq!(as_rows(&timed, plain()), "name|x (a,2024-01-13T00:05:00) (a,2024-01-02T13:30:15)");
    for values in ["02/01/2024", "13/01/2024|01/13/2024", "13/01/24", "31.02.2024"] {
        assert_refused(&declared::<NaiveDate>(&column(',', values)), &["line", "date_format"]);
        assert_refused(&as_rows(&column(',', values), plain()), &["line", "date_format"]);
    }
    let short = as_rows(&column(',', "13/01/2024|13/01/24"), plain().date_format("%d/%m/%Y"));
    assert_refused(&short, &["line 3"]);
    let parsed =
        |env: &Environment| env.from_elements(["13/01/24"]).select(|text| text.try_parse_with::<NaiveDate>("%d/%m/%Y"));
    assert_ordered(parsed, [None::<NaiveDate>]);
}

#[test]
fn a_placeholder_does_not_turn_values_into_text() {
    for values in ["3|NA", "n/a|2.5", "2024-01-02|-", "true|null", "3|#DIV/0!", "3|(4)"] {
        assert_refused(&as_rows(&column(',', values), plain()), &["line", "`x`", "text_column"]);
    }
    assert_eq!(as_rows(&column(',', "NO|NA"), plain()), "name|x (a,NO) (a,NA)");
    assert_eq!(as_rows(&column(',', "3|\"NA\""), plain()), "name|x (a,3) (a,NA)");
    assert_refused(&as_records::<Only<i64>>("x\n1\n", plain().text_column("x")), &["text_column"]);
    assert_refused(&as_rows("x\n1\n", plain().text_column("y")), &["no column `y`"]);
}

#[test]
fn numbers_that_stay_text_still_add_up_and_sort_as_numbers() {
    let file = file(&column(',', "10.5|9.10|9.1"));
    assert_ordered(|env| env.read_csv::<Row>(&file).select(|row| row.field::<f64>("x")), [10.5, 9.1, 9.1]);
    let sorted = |env: &Environment| env.read_csv::<Row>(&file).sort_by(|row| row.fields(["x"]));
    assert_ordered(|env| sorted(env).select(|row| row.field::<String>("x")), ["9.1", "9.10", "10.5"]);
}
