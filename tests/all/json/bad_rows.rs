//! Rows that are not JSON, or do not fit their record.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{Pet, assert_refused, file_of, pet};
use crate::harness::{Harness, assert_error, assert_fails, assert_ordered, succeeded};

const MIXED: &str = concat!(
    "{\"id\": \n",
    "{\"id\": 1}\r\n",
    "{\"id\": \"two\", \"name\": \"b\"}\r\n",
    "\n",
    "{\"name\": \"c\"}\n",
    "{\"id\": 4, \"name\": \"d\"} and more\n",
    "null\n",
    "{\"id\": 5, \"name\": \"e\"}\n",
    "{\"id\": 6, \"name\": \"cut sho",
);

#[test]
fn the_first_bad_row_fails_the_job_with_its_place() {
    let file = file_of("{\"id\": 1}\n\n{\"id\": null}\n{\"id\": 3\n");
    let parts = ["line 3, field `id`: expected i64, found null", "`Option<i64>`", "skip_invalid_rows"];
    assert_fails(|env| env.read_json::<Pet>(&file), ErrorKind::Data, &parts);
    assert_eq!(Environment::new().read_json::<Pet>(&file).first(1).collect().unwrap(), [pet(1, "")]);
    let names = Environment::new().read_json::<Pet>(&file).select(|pet| pet.name).collect();
    assert_error(&names.unwrap_err(), ErrorKind::Data, &["line 4: expected `,`"]);
}

#[test]
fn a_message_names_the_cause() {
    for (content, parts) in [
        ("{\"name\": \"a\"}", &["field `id`", "no such key in `{\"name\": \"a\"}`", "default"][..]),
        ("{\"id\": 1},\n{\"id\": 2}", &["line 1", "put `[` and `]` around"]),
        ("{\"id\": 1,}", &["remove the comma"]),
        ("[{\"id\": 1},\n]", &["line 2", "remove the comma"]),
        ("[{\"id\": 1}\n {\"id\": 2}]", &["line 2, byte 12: expected `,` or `]`"]),
        ("[{\"id\": 1}, {\"id\": 2}", &["the end of the file", "cut short"]),
        ("[{\"id\": 1}] {\"id\": 2}", &["after its array"]),
        ("{\n  \"id\": 1\n  \"name\": 2\n}", &["line 3: expected `,` or `}`"]),
        ("{\n\"id\": 1\n},\n{\n\"id\": 2\n}", &["line 3", "put `[` and `]` around"]),
        ("{'id': 1}", &["json.dumps"]),
        ("// pets\n{\"id\": 1}", &["no comments"]),
        ("{\"id\": 007}", &["leading zeros"]),
        ("{\"id\": 1, \"name\": \"C:\\pets\"}", &["backslash"]),
        ("{\"id\": 1, \"name\": \"a\nb\"}", &["line 1", "closing quote"]),
        ("{\0\"\0i\0d\0\"\0", &["utf-16le"]),
        ("[1, 2]", &["expected an object, found `1`"]),
    ] {
        assert_refused::<Pet>(content, parts);
    }
}

#[test]
fn a_bad_value_inside_a_list_is_named_by_its_path() {
    #[derive(Record, Debug)]
    struct Owner {
        pets: Vec<Pet>,
        place: [u8; 2],
    }

    let owner = |pets: &str, place: &str| format!("{{\n\"place\": {place},\n\"pets\": [{{\"id\": 1}},\n{pets}]\n}}");
    assert_refused::<Owner>(owner("{\"id\": true}", "[1, 2]"), &["line 4, field `pets[].id`: expected i64"]);
    assert_refused::<Owner>(owner("7", "[1, 2]"), &["field `pets[]`: expected an object, found `7`"]);
    assert_refused::<Owner>(owner("{\"id\": 2}", "[1]"), &["line 2, field `place`: expected [u8; 2]"]);
}

#[test]
fn skipped_rows_are_counted_and_the_same_in_every_query() {
    let (file, folder) = (file_of(MIXED), tempfile::tempdir().unwrap());
    let pets = |env: &Environment| env.read_json_with::<Pet>(&file, JsonReadOptions::new().skip_invalid_rows(true));
    assert_ordered(pets, [pet(1, ""), pet(5, "e")]);
    assert_ordered(|env| pets(env).select(|pet| pet.name), [None, Some("e")]);
    let write = |env: &Environment, way: usize| pets(env).write_json(folder.path().join(way.to_string())).run();
    for (way, result) in Harness::default().run(write) {
        assert_eq!(succeeded(way, result).skipped_rows(), 6, "{way:?}");
    }
}

#[test]
fn invalid_rows_are_listed() {
    let file = file_of(MIXED);
    let invalid = |env: &Environment| env.read_json_with_invalid_rows::<Pet>(&file, JsonReadOptions::new()).1;
    let lines = Vec::from_iter(MIXED.lines());
    let expected = [(1_u64, None), (3, Some("id")), (5, Some("id")), (6, None), (7, None), (9, None)];
    let expected = expected.map(|(line, column)| (line, column, lines[line as usize - 1]));
    assert_ordered(|env| invalid(env).select(|row| (row.line, row.column, row.text)), expected);
    assert_eq!(invalid(&Environment::new()).collect().unwrap()[1].reason, "expected i64, found `\"two\"`");
}

#[test]
fn in_an_array_only_bad_values_can_be_skipped() {
    let options = JsonReadOptions::new().skip_invalid_rows(true);
    let file = file_of("[\n{\"id\": 1},\n{\n\"id\": \"x\"\n},\n7,\n{\"id\": 2}\n]");
    assert_ordered(|env| env.read_json_with(&file, options.clone()), [pet(1, ""), pet(2, "")]);
    assert_ordered(
        |env| env.read_json_with_invalid_rows::<Pet>(&file, options.clone()).1.select(|row| row.line),
        [3_u64, 6],
    );
    let broken = file_of("[\n{\"id\": 1},\n{\"id\" 2}\n]");
    assert_fails(
        |env| env.read_json_with::<Pet>(&broken, options.clone()),
        ErrorKind::Data,
        &["line 3", "expected `:`"],
    );
}
