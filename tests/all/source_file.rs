//! The file of each row, as a column.

use std::path::Path;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{assert_fails, assert_ordered};

#[derive(Record, Clone, Debug, PartialEq)]
struct Sale {
    day: i32,
    amount: i64,
}

fn text(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

#[test]
fn every_format_gives_it_whatever_else_is_read() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let sales = Vec::from_iter((0..12).map(|amount| Sale { day: amount as i32 / 8, amount }));
    for format in ["csv", "json", "parquet"] {
        let (table, set) = (folder.path().join(format), env.from_elements(&sales));
        let sink = match format {
            "csv" => set.write_csv(&table),
            "json" => set.write_json(&table),
            _ => set.write_parquet(&table),
        };
        sink.partitioned_by(["day"]).run().unwrap();
        let file = |day: i32| text(&table.join(format!("day={day}/part-00001.{format}")));
        std::fs::copy(file(1), file(1).replace("00001", "00002")).unwrap();
        let copies = sales[8..].iter().map(|sale| (sale.clone(), file(1).replace("00001", "00002")));
        let all = Vec::from_iter(sales.iter().map(|sale| (sale.clone(), file(sale.day))).chain(copies));

        fn read<T: Record>(env: &Environment, format: &str, table: &Path) -> DataSet<(T, String)> {
            match format {
                "csv" => env.read_csv(table).with_source_file(),
                "json" => env.read_json(table).with_source_file(),
                _ => env.read_parquet(table).with_source_file(),
            }
        }
        assert_ordered(|env| read::<Sale>(env, format, &table), all.clone());
        assert_ordered(|env| read::<Sale>(env, format, &table).select(|(_, file)| file), all.iter().map(|row| &row.1));
        let last = |env: &Environment| {
            let rows = read::<Row>(env, format, &table).select(|(row, file)| row.with_field("file", file));
            rows.filter_by(|row| row.field::<i64>("amount").eq(11)).select(|row| row.field::<String>("file"))
        };
        assert_ordered(last, [&all[11].1, &all[15].1]);
    }
}

#[test]
fn a_filter_on_it_passes_over_files() {
    let folder = tempfile::tempdir().unwrap();
    let [bad, good] = ["a.txt", "b.txt"].map(|name| folder.path().join(name));
    std::fs::write(&bad, b"\xff").unwrap();
    std::fs::write(&good, "one\ntwo").unwrap();
    let lines = Environment::new().read_text(folder.path()).with_source_file();
    let kept = lines.filter_by(|(_, file)| file.ends_with("b.txt")).collect().unwrap();
    assert_eq!(kept, [("one".to_owned(), text(&good)), ("two".to_owned(), text(&good))]);
    assert_ordered(|env| env.read_text(&good).with_source_file(), kept);
}

#[test]
fn it_must_follow_the_source() {
    let (items, parts) = (|env: &Environment| env.read_parquet::<Row>("testdata/items"), ["directly after"]);
    assert_fails(|env| items(env).first(1).with_source_file(), ErrorKind::Plan, &parts);
    assert_fails(|env| items(env).with_source_file().with_source_file(), ErrorKind::Plan, &parts);
    assert_fails(|env| env.from_elements([1]).with_source_file(), ErrorKind::Plan, &parts);
}
