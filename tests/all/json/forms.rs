//! The ways in which a file separates and spells its rows.

use std::collections::BTreeMap;

use arrowset::ErrorKind;
use arrowset::prelude::*;
use serde_json::json;

use super::{Pet, assert_refused, file_of, pet, read};
use crate::harness::{Random, assert_error, assert_ordered};

#[test]
fn lines_arrays_and_pretty_objects_give_the_same_rows() {
    let rows =
        [json!({"id": 1, "name": "a\n]},{"}), json!({"more": [{"id": 9}], "id": 2}), json!({"id": 3, "name": null})];
    let (lines, pretty) = (rows.clone().map(|row| row.to_string()), rows.clone().map(|row| format!("{row:#}")));
    let utf16 = |text: String| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let texts = [
        lines.join("\n"),
        format!("\u{feff}\r\n{}\r\n\r\n", lines.join(" \r\n\r\n")),
        lines.join("\r"),
        lines.join("\n\u{feff}"),
        lines.concat(),
        pretty.join("\n"),
        json!(rows).to_string(),
        format!("\n{:#}\n", json!(rows)),
        format!("[{}]\n[]\n[{},{}]", lines[0], lines[1], lines[2]),
    ];
    for content in
        texts.map(String::into_bytes).into_iter().chain([utf16(lines.join("\n")), utf16(json!(rows).to_string())])
    {
        let file = file_of(content);
        assert_ordered(|env| env.read_json::<Pet>(&file), [pet(1, "a\n]},{"), pet(2, ""), pet(3, "")]);
        assert_eq!(Environment::new().read_json::<Row>(&file).count().unwrap(), 3);
    }
}

#[test]
fn a_file_without_rows_is_empty() {
    for content in ["", "\n \n", "\u{feff}", "[]", " [\n]\n"] {
        assert_eq!(read::<Pet>(content).unwrap(), []);
    }
}

#[test]
fn random_rows_agree_with_serde_json() {
    #[derive(Record, serde::Serialize, Clone, Debug, PartialEq)]
    struct Inner {
        ratio: f64,
        tags: Vec<Option<String>>,
    }

    #[derive(Record, serde::Serialize, Clone, Debug, PartialEq)]
    struct Outer {
        id: i64,
        inner: Option<Inner>,
        pairs: Vec<(u8, bool)>,
        by_name: BTreeMap<String, Inner>,
    }

    let inner = |random: &mut Random| {
        let (count, ratio) = (random.0.usize(..3), random.0.f64() * 10_f64.powi(random.0.i32(-20..20)));
        Inner { ratio, tags: random.rows(count, |random, _| random.maybe(Random::text)) }
    };
    let rows = Random::seeded(1).rows(60, |random, number| Outer {
        id: random.0.i64(..) >> number,
        inner: random.maybe(inner),
        pairs: random.rows(number as usize % 3, |random, _| (random.0.u8(..), random.0.bool())),
        by_name: random.rows(number as usize % 4, |random, _| (random.text(), inner(random))).into_iter().collect(),
    });
    let lines = String::from_iter(rows.iter().map(|row| serde_json::to_string(row).unwrap() + "\n"));
    for file in [lines, serde_json::to_string_pretty(&rows).unwrap()].map(file_of) {
        assert_ordered(|env| env.read_json::<Outer>(&file), rows.clone());
    }
    let ours =
        super::written(|path| Environment::new().from_elements(&rows).select(|row| row.by_name).write_json(path));
    let stock = ours.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert_eq!(Vec::from_iter(stock), Vec::from_iter(rows.iter().map(|row| json!({"_0": row.by_name}))));
}

#[test]
fn a_row_may_be_longer_than_a_window() {
    let name = "long ".repeat(300_000);
    let rows = [json!({"id": 1, "name": name}), json!({"id": 2, "name": name})];
    for content in [format!("{}\n{}", rows[0], rows[1]), json!(rows).to_string()] {
        assert!(read::<Pet>(content).unwrap() == [pet(1, &name), pet(2, &name)]);
    }
}

#[test]
fn any_depth_is_passed_over() {
    let deep = format!("{{\"id\":1,\"deep\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(read::<Pet>(&deep).unwrap(), [pet(1, "")]);
    assert_eq!(read::<Row>(&deep).unwrap().len(), 1);
}

#[test]
fn tuples_and_bare_values_go_by_position() {
    let pairs = [(1, "a".to_owned()), (2, "b".to_owned())];
    for content in [
        "[1, \"a\"]\n[2, \"b\", 0]",
        r#"[[1, "a"], [2, "b"]]"#,
        "{\"id\": 1, \"name\": \"a\"}\n{\"name\": \"b\", \"id\": 2}",
        r#"[{"_1": "a", "_0": 1}, {"_0": 2, "_1": "b"}]"#,
    ] {
        assert_eq!(read::<(i32, String)>(content).unwrap(), pairs);
    }
    assert_eq!(read::<Option<i32>>("1\nnull\n3").unwrap(), [Some(1), None, Some(3)]);
    assert_eq!(read::<String>(r#"["a", "b"]"#).unwrap(), ["a", "b"]);
    assert_eq!(read::<Vec<i32>>("[1, 2]\n[]").unwrap(), [vec![1, 2], vec![]]);
    assert_eq!(read::<BTreeMap<char, i32>>(r#"{"a": 1}"#).unwrap(), [[('a', 1)].into()]);
    let ragged = read::<(i32, i32)>("{\"a\": 1, \"c\": 3}\n{\"a\": 1, \"b\": 2, \"c\": 3}").unwrap_err();
    assert_error(&ragged, ErrorKind::Schema, &["differ in their keys", "read a struct"]);
}

#[test]
fn pretty_rows_after_a_short_one_need_the_option() {
    let content = "{\"id\": 1}\n{\n  \"id\": 2\n}";
    assert_refused::<Pet>(content, &["line 2", "found the end of the line", ".multiline(true)"]);
    let file = file_of(content);
    assert_ordered(|env| env.read_json_with(&file, JsonReadOptions::new().multiline(true)), [pet(1, ""), pet(2, "")]);
}

#[test]
fn another_encoding_is_named() {
    let file = file_of(b"{\"id\": 1, \"name\": \"caf\xe9\"}");
    assert_ordered(|env| env.read_json_with(&file, JsonReadOptions::new().encoding("latin1")), [pet(1, "café")]);
    assert_refused::<Pet>(b"{\"id\": 1, \"name\": \"caf\xe9\"}", &["field `name`", "UTF-8", ".encoding("]);
    assert_refused::<Pet>(b"{\"id\": 1, \"n\xe4me\": \"a\"}", &["a key in UTF-8", ".encoding("]);
}
