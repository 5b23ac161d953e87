//! The fields that a `Row` gets.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{assert_refused, file_of, written};
use crate::harness::{Harness, assert_error, assert_ordered, succeeded};

fn lines(values: &[&str]) -> String {
    values.iter().map(|value| format!("{{\"a\":{value}}}\n")).collect()
}

#[test]
fn a_type_keeps_every_value_as_it_is() {
    for (values, ty) in [
        (&["1", "-9223372036854775808"][..], "i64"),
        (&["1", "null"], "Option<i64>"),
        (&["1", "123456789012345678901234567890"], "Decimal<0>"),
        (&["0.5", "1e21", "\"NaN\""], "f64"),
        (&["5.50", "0.25"], "Decimal<2>"),
        (&["true", "false"], "bool"),
        (&["null"], "Option<String>"),
        (&["\"007\"", "\"1\""], "String"),
        (&["\"2024-03-04\""], "NaiveDate"),
        (&["\"2024-03-04\"", "\"2024-03-04T00:00:00\""], "String"),
        (&["\"2024-03-04T12:00:00.000000001Z\""], "DateTime<Utc>"),
        (&["\"12:30:00\""], "NaiveTime"),
        (&["[]", "[[1,null]]"], "Vec<Vec<Option<i64>>>"),
        (&["[{\"b\":1}]", "null"], "Option<Vec<Row>>"),
        (&["1", "\"1\"", "[1]", "{\"b\":\"\\n\"}"], "String"),
        (&["[1,\"1\"]"], "Vec<String>"),
        (&["1e999", "1"], "String"),
        (&["9007199254740993", "1e-7"], "String"),
        (&["{}"], "String"),
    ] {
        let file = file_of(lines(values));
        let rows = Environment::new().read_json::<Row>(&file);
        assert_eq!(rows.schema().unwrap().to_string(), format!("a: {ty}\n"));
        assert_eq!(written(|path| rows.write_json(path)), lines(values));
    }
}

#[test]
fn every_row_counts_and_keys_keep_their_order() {
    let file = file_of("{\"z\":1,\"o\":{\"x\":1}}\n".repeat(9) + "{\"a\":\"b\",\"z\":0.5,\"o\":{\"x\":2,\"X\":true}}");
    for (way, schema) in Harness::default().run(|env, _| env.read_json::<Row>(&file).schema()) {
        assert_eq!(succeeded(way, schema).to_string(), "z: f64\no.x: i64\no.X: Option<bool>\na: Option<String>\n");
    }
    let flagged = |env: &Environment| env.read_json::<Row>(&file).filter_by(|row| row.field::<Option<bool>>("o.X"));
    assert_ordered(|env| flagged(env).select(|row| row.field::<i64>("o.x")), [2_i64]);
}

#[test]
fn an_object_with_ever_new_keys_is_a_map() {
    let numbers = String::from_iter((0..1500).map(|key| format!("{{\"a\":{{\"k{key}\":{key}}}}}\n")));
    for (text, ty) in [(numbers.clone(), "i64"), (numbers + &lines(&[r#"{"k0":"0"}"#]), "String")] {
        let file = file_of(&text);
        let rows = Environment::new().read_json::<Row>(&file);
        assert_eq!(rows.schema().unwrap().to_string(), format!("a: BTreeMap<String, {ty}>\n"));
        assert_eq!(written(|path| rows.write_json(path)), text);
    }
}

#[test]
fn text_column_keeps_a_field_as_text() {
    let file = file_of(r#"{"id": 7, "user": {"born": "1990-01-02"}}"#);
    let read = |options| Environment::new().read_json_with::<Row>(&file, options).schema();
    let options = JsonReadOptions::new().text_column("id").text_column("user.born");
    assert_eq!(read(options).unwrap().to_string(), "id: String\nuser.born: String\n");
    assert_error(&read(JsonReadOptions::new().text_column("idd")).unwrap_err(), ErrorKind::Schema, &["did you mean"]);
}

#[test]
fn a_row_that_is_skipped_gives_no_field() {
    let content = "{\"a\": 1}\n{\"a\": \"x\", \"b\": \n7\n{\"a\": 2}";
    assert_refused::<Row>(content, &["line 2"]);
    assert_refused::<Row>("{\"a\": 1}\n7", &["line 2: expected an object"]);
    assert_refused::<Row>("{\"a\": 1, \"a\": 2}", &["field `a`", "each key once"]);
    let (file, options) =
        (file_of(format!("[INFO] started\n{content}")), JsonReadOptions::new().skip_invalid_rows(true));
    assert_ordered(|env| env.read_json_with::<Row>(&file, options.clone()).typed::<i64>(), [1_i64, 2]);
}
