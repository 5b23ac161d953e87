//! Keys to fields, and values to types.

use std::collections::BTreeMap;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{Pet, assert_refused, file_of, pet, read, written};
use crate::harness::{assert_error, assert_ordered};
use crate::types::at;

#[test]
fn a_key_may_differ_in_case_unless_the_exact_one_is_there() {
    assert_eq!(read::<Pet>(r#"{"ID": 1, "N\u0061me": "a"}"#).unwrap(), [pet(1, "a")]);
    let both = "{\"id\": 1, \"Name\": \"x\", \"name\": \"a\"}\n{\"id\": 2, \"Name\": \"y\"}";
    assert_eq!(read::<Pet>(both).unwrap(), [pet(1, "a"), pet(2, "")]);
    let late =
        "{\"id\": 1}\n".repeat(2000) + "{\"id\": 2, \"NAME\": \"b\"}\n{\"id\": 3, \"NAME\": \"x\", \"name\": \"c\"}";
    assert_eq!(read::<Pet>(late).unwrap()[2000..], [pet(2, "b"), pet(3, "c")]);
}

#[test]
fn a_default_stands_in_for_a_missing_key_in_each_row() {
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Limits {
        #[record(default = 1)]
        low: i32,
        high: Option<i32>,
    }

    #[derive(Record, Clone, Debug, PartialEq)]
    struct Host {
        #[record(default = Some(22))]
        port: Option<u16>,
        #[record(default = Limits { low: 5, high: Some(6) })]
        limits: Limits,
        spare: Option<Limits>,
    }

    let file = file_of("{}\n{\"port\": null, \"limits\": {}, \"spare\": {}}\n{\"port\": 80, \"limits\": {\"low\": 2}}");
    let limits = |low, high| Limits { low, high };
    let hosts = [
        Host { port: Some(22), limits: limits(5, Some(6)), spare: None },
        Host { port: None, limits: limits(1, None), spare: Some(limits(1, None)) },
        Host { port: Some(80), limits: limits(2, None), spare: None },
    ];
    assert_ordered(|env| env.read_json::<Host>(&file), hosts);
    assert_ordered(|env| env.read_json::<Host>(&file).select(|host| host.limits.high), [Some(6), None, None]);
}

#[test]
fn numbers_are_read_exactly_or_not_at_all() {
    assert_eq!(read::<u64>(r#"[18446744073709551615, 1.0, 1.2e1, "7"]"#).unwrap(), [u64::MAX, 1, 12, 7]);
    let decimals = read::<Decimal<2>>(r#"[1.5, "2.50", 123456789012345678901234567890.12]"#).unwrap();
    assert_eq!(decimals, [dec!(1.50), dec!(2.50), dec!(123456789012345678901234567890.12)]);
    assert_refused::<i8>("[1, 128]", &["expected i8, found `128`", "more room"]);
    assert_refused::<i64>("1.5", &["expected i64, found `1.5`", "`f64`"]);
    assert_refused::<Decimal<1>>("1.25", &["expected Decimal<1>"]);
    assert_refused::<f64>("1e999", &["expected f64"]);
    assert_refused::<f64>("true", &["expected f64, found `true`"]);
}

#[test]
fn floats_that_json_lacks_are_strings_unless_told() {
    let floats = Environment::new().from_elements([f64::NAN, f64::NEG_INFINITY, -0.0]);
    let text = written(|path| floats.write_json(path));
    assert_eq!(text, "{\"_0\":\"NaN\"}\n{\"_0\":\"-Infinity\"}\n{\"_0\":-0.0}\n");
    for content in [&text, "[NaN, -Infinity, -0.0]"] {
        assert_eq!(format!("{:?}", read::<f64>(content).unwrap()), "[NaN, -inf, -0.0]");
    }
    let as_null = written(|path| floats.write_json_with(path, JsonWriteOptions::new().non_finite_as_null(true)));
    assert_eq!(read::<Option<f64>>(as_null).unwrap(), [None, None, Some(0.0)]);
}

#[test]
fn a_string_takes_any_value() {
    let values = read::<Pet>(r#"[{"id": 1, "name": 1.50}, {"id": 2, "name": {"a b": [1, "\"x y\""]}}]"#).unwrap();
    assert_eq!(values, [pet(1, "1.50"), pet(2, r#"{"a b":[1,"\"x y\""]}"#)]);
    assert_eq!(read::<String>(r#""\ud83e\udd80\/""#).unwrap(), ["🦀/"]);
    assert_refused::<String>(r#""\ud83e""#, &["half a surrogate pair"]);
}

#[test]
fn times_are_read_as_other_programs_write_them() {
    let (noon, options) = (at("2024-03-04T12:00:00.5"), JsonReadOptions::new().epoch_unit(TimeDelta::milliseconds(1)));
    let instants = r#"["2024-03-04 12:00:00.5+00", "2024-03-04T12:00:00.500Z", "2024-03-04T13:00:00.5+01:00"]"#;
    assert_eq!(read::<DateTime<Utc>>(instants).unwrap(), [noon.and_utc(); 3]);
    assert_eq!(read::<NaiveDate>(r#""2024-03-04T00:00:00.000""#).unwrap(), [noon.date()]);
    assert_eq!(read::<TimeDelta>(r#"["P0DT0H1M30S", "00:01:30"]"#).unwrap(), [TimeDelta::seconds(90); 2]);
    assert_refused::<NaiveDateTime>(instants, &["declare `DateTime<Utc>`"]);

    let counts = "[1709553600500, 1709510400000, 90000]";
    assert_refused::<(NaiveDateTime, NaiveDate, TimeDelta)>(counts, &["field `_0`", ".epoch_unit("]);
    let file = file_of(counts);
    assert_ordered(|env| env.read_json_with(&file, options.clone()), [(noon, noon.date(), TimeDelta::seconds(90))]);
    let no_day = Environment::new().read_json_with::<(NaiveDate, i64)>(&file, options).collect().unwrap_err();
    assert_error(&no_day, ErrorKind::Data, &["expected NaiveDate"]);
}

#[test]
fn a_date_that_is_in_doubt_needs_its_format() {
    let day = at("2024-03-04T00:00:00").date();
    assert_eq!(read::<NaiveDate>(r#"["04.03.2024", "Mar 4, 2024"]"#).unwrap(), [day; 2]);
    assert_refused::<NaiveDate>(r#""04/03/2024""#, &[".date_format("]);
    let file = file_of(r#"["04/03/2024", "2024-04-03"]"#);
    let options = JsonReadOptions::new().date_format("%d/%m/%Y").date_format("%Y-%d-%m");
    assert_ordered(|env| env.read_json_with(&file, options.clone()), [day; 2]);
    let untyped = Environment::new().read_json_with::<Row>(&file, options).count().unwrap_err();
    assert_error(&untyped, ErrorKind::Plan, &["read a struct"]);
}

#[test]
fn maps_with_any_keys_come_back() {
    type Maps = (BTreeMap<NaiveDate, u8>, BTreeMap<(u8, char), bool>, BTreeMap<Option<u8>, u8>);
    let maps: Maps = ([(NaiveDate::default(), 1)].into(), [((1, '"'), true)].into(), [(None, 2)].into());
    let text = written(|path| Environment::new().from_elements([&maps]).write_json(path));
    let expected =
        r#"{"_0":{"1970-01-01":1},"_1":[{"key":{"_0":1,"_1":"\""},"value":true}],"_2":[{"key":null,"value":2}]}"#;
    assert_eq!(text.trim_end(), expected);
    assert_eq!(read::<Maps>(text).unwrap(), [maps]);
}

#[test]
fn a_repeated_key_is_never_dropped() {
    assert_refused::<Pet>(r#"{"id": 1, "id": 2}"#, &["field `id`", "each key once"]);
    let twice = r#"{"_0": {"a": 1, "a": 2}}"#;
    assert_refused::<BTreeMap<char, u8>>(twice, &["each key once", "`Vec` of pairs"]);
    assert_eq!(read::<Vec<(char, u8)>>(twice).unwrap(), [[('a', 1), ('a', 2)]]);
}

#[test]
fn a_some_that_would_come_back_as_none_is_refused() {
    let (env, file) = (Environment::new(), file_of(""));
    let error = env.from_elements([vec![Some(None::<u8>)]]).write_json(&file).overwrite().run().unwrap_err();
    assert_error(&error, ErrorKind::Data, &["would be read back as `None`"]);
}
