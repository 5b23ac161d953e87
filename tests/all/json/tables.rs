//! Directories of JSON files, and compressed ones.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{Pet, pet};
use crate::harness::{Harness, assert_error, assert_ordered, names_in, succeeded};

fn pets() -> Vec<Pet> {
    (0..12).map(|id| pet(id, ["a", "b \"c\"", ""][id as usize % 3])).collect()
}

#[test]
fn files_come_back_however_they_are_written() {
    let folder = tempfile::tempdir().unwrap();
    let round_trip = |env: &Environment, way: usize| {
        let path = folder.path().join(format!("{way}.jsonl{}", ["", ".gz", ".zst"][way % 3]));
        let sink = env.from_elements(pets()).write_json(&path);
        if way.is_multiple_of(2) { sink } else { sink.per_partition() }.run()?;
        env.read_json::<Row>(&path).typed::<Pet>().collect()
    };
    for (way, rows) in Harness::default().run(round_trip) {
        assert_eq!(succeeded(way, rows), pets(), "{way:?}");
    }
    assert_eq!(std::fs::read(folder.path().join("4.jsonl.gz")).unwrap()[..2], [0x1f, 0x8b]);
}

#[test]
fn a_partitioned_table_takes_every_mode() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let table = folder.path().join("pets");
    let write = |rows: &[Pet]| env.from_elements(rows).write_json(&table).partitioned_by(["name"]);
    write(&[pet(1, "a"), pet(2, "b"), pet(3, "")]).run().unwrap();
    assert_eq!(names_in(&table.join("name=a")), ["part-00001.json"]);
    assert_eq!(std::fs::read_to_string(table.join("name=a/part-00001.json")).unwrap(), "{\"id\":1}\n");
    write(&[pet(4, "a")]).append().run().unwrap();
    write(&[pet(5, "b")]).overwrite_partitions().run().unwrap();

    let all = [pet(1, "a"), pet(3, ""), pet(4, "a"), pet(5, "b")];
    assert_ordered(|env| env.read_json::<Pet>(&table).sort_by(|pet| pet.id), all.clone());
    assert_ordered(|env| env.read_json::<Row>(&table).typed::<Pet>().sort_by(|pet| pet.id), all);
    assert_ordered(|env| env.read_json::<Pet>(table.join("name=b")), [pet(5, "b")]);

    let other = env.from_elements(pets()).write_csv(&table).partitioned_by(["name"]).append().run().unwrap_err();
    assert_error(&other, ErrorKind::Schema, &["`.json` files"]);
    write(&[pet(6, "c")]).overwrite_table().run().unwrap();
    assert_eq!(env.read_json::<Pet>(&table).collect().unwrap(), [pet(6, "c")]);
}
