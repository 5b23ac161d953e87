//! Paths into string columns.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{Pet, file_of, pet};
use crate::harness::{assert_fails, assert_ordered};
use crate::recorded::recorded;

#[test]
fn agrees_with_duckdb() {
    type Text = Option<String>;
    let documents = recorded::<(i32, Text)>("json/documents");
    let extract = |env: &Environment| {
        env.from_elements(&documents).select(|(id, doc)| {
            let text = |path| doc.json_extract::<String>(path);
            let (user, flag) = (doc.json_extract::<i64>("user.id"), doc.json_extract::<bool>("$['odd.key']"));
            (
                id,
                user,
                text("$.user.name"),
                text("$.tags[0]"),
                text("$.tags[-1]"),
                text("$.tags[-3]"),
                flag,
                text("[1].user"),
            )
        })
    };
    assert_ordered(
        extract,
        recorded::<(i32, Option<i64>, Text, Text, Text, Text, Option<bool>, Text)>("json/extracted"),
    );
}

#[test]
fn a_list_of_records_is_a_value_too() {
    let docs = [r#"{"pets": [{"id": 1, "name": "a"}, {"id": 2}]}"#, "{}", r#"{"pets": [{"id": "x"}]}"#];
    let pets = |env: &Environment| env.from_elements(docs).select(|doc| doc.try_json_extract::<Vec<Pet>>("$.pets"));
    assert_ordered(pets, [Some(vec![pet(1, "a"), pet(2, "")]), None, None]);
}

#[test]
fn bad_text_and_other_types_fail_unless_tried() {
    for bad in ["", r#"{"a": 1"#, r#"{"a": 1} x"#, r#"{"a": 1, "b": tru}"#, r#"{"a": "x"}"#, r#"{"a": 1.5}"#] {
        let docs = |env: &Environment| env.from_elements([r#"{"a": 1}"#, bad]);
        let parts = ["expected valid JSON with i32, null or nothing at $.a", "try_json_extract"];
        assert_fails(|env| docs(env).select(|doc| doc.json_extract::<i32>("$.a")), ErrorKind::Data, &parts);
        assert_ordered(|env| docs(env).select(|doc| doc.try_json_extract::<i32>("$.a")), [Some(1), None]);
        assert_ordered(
            |env| docs(env).filter_by(|doc| doc.ne(bad)).select(|doc| doc.json_extract::<i32>("a")),
            [Some(1)],
        );
    }
}

#[test]
fn a_path_to_several_values_is_refused() {
    for path in ["", "$.", "$..a", "$.a[*]", "$.*", "$[1:2]", "$.a[", "/a/b"] {
        let error = Environment::new().from_elements(["{}"]).select(|doc| doc.json_extract::<i32>(path)).count();
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Plan, "{path}");
    }
}

#[test]
fn a_field_of_mixed_kinds_is_json_text() {
    let file = file_of(r#"[{"a": {"b": "2024-03-04"}}, {"a": "b"}]"#);
    let days = |env: &Environment| {
        env.read_json::<Row>(&file).select(|row| row.field::<String>("a").json_extract::<NaiveDate>("b"))
    };
    assert_ordered(days, [NaiveDate::from_ymd_opt(2024, 3, 4), None]);
}
