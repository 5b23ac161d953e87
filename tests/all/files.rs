//! Files and Arrow batches, from the public interface. Each format's own corners are tested beside its code.

use std::fs;
use std::sync::Arc;

use arrowset::arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch, StringViewArray};
use arrowset::arrow::datatypes::Int64Type;
use arrowset::prelude::*;
use arrowset::{ErrorKind, Sink};
use tempfile::tempdir;

use crate::harness::{Harness, Random, assert_error, assert_fails, assert_ordered, names_in, succeeded};

#[derive(Record, Clone, Debug, PartialEq)]
struct Stamp {
    day: NaiveDate,
    urgent: bool,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Parcel {
    id: u64,
    label: Option<String>,
    weight: f32,
    price: Option<Decimal<2>>,
    #[record(flatten)]
    sent: Stamp,
    returned: Option<Stamp>,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Entry {
    id: i64,
    name: String,
}

fn parcels() -> Vec<Parcel> {
    let stamp = |random: &mut Random| Stamp {
        day: NaiveDate::from_yo_opt(random.0.i32(1..9999), 60).unwrap(),
        urgent: random.0.bool(),
    };
    Random::seeded(2).rows(40, |random, number| Parcel {
        id: u64::MAX - number as u64,
        label: random.maybe(|random| random.text() + random.one_of(&["", ",", "\"", "\r\n", " "])),
        weight: random.0.f32(),
        price: random.maybe(Random::decimal),
        sent: stamp(random),
        returned: random.maybe(stamp),
    })
}

fn entries(env: &Environment) -> DataSet<Entry> {
    env.from_elements([(1, "one"), (2, "two")].map(|(id, name)| Entry { id, name: name.into() }))
}

#[test]
fn rows_come_back_in_order_from_both_formats() {
    let directory = tempdir().unwrap();
    let program = |env: &Environment, way: usize| {
        let [parquet, csv] = ["parquet", "csv"].map(|extension| directory.path().join(format!("{way}.{extension}")));
        let rows = env.from_elements(parcels()).map(|parcel| parcel);
        env.execute([rows.write_parquet(&parquet), rows.write_csv(&csv)])?;
        Ok([env.read_parquet::<Parcel>(&parquet).collect()?, env.read_csv::<Parcel>(&csv).collect()?])
    };
    for (way, read) in Harness::default().run(program) {
        assert_eq!(succeeded(way, read), [parcels(), parcels()], "{way:?}");
    }
}

#[test]
fn a_glob_reads_each_file_by_its_own_header() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("a.csv"), "id,name,extra\n1,one,x\n").unwrap();
    fs::write(directory.path().join("b.csv"), "NAME,Id\ntwo,2\n").unwrap();
    fs::write(directory.path().join("c.txt"), "not this one").unwrap();
    assert_ordered(
        |env| env.read_csv::<Entry>(directory.path().join("*.csv")),
        entries(&Environment::new()).collect().unwrap(),
    );
}

#[test]
fn a_missing_file_column_or_value_is_named() {
    let directory = tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    assert_fails(|env| env.read_parquet::<Entry>(path("gone.parquet")), ErrorKind::Io, &["gone.parquet"]);
    assert_fails(|env| env.read_csv::<Entry>(path("*.tsv")), ErrorKind::Io, &["*.tsv", "found none"]);

    fs::write(path("short.csv"), "id,title\n1,one\n").unwrap();
    assert_fails(
        |env| env.read_csv::<Entry>(path("short.csv")),
        ErrorKind::Schema,
        &["short.csv", "`name`", "`title`"],
    );
    fs::write(path("bad.csv"), format!("id,name\n{}n/a,late\nworse,later\n", "1,one\n".repeat(30))).unwrap();
    assert_fails(|env| env.read_csv::<Entry>(path("bad.csv")), ErrorKind::Data, &["bad.csv", "line 32", "`id`", "n/a"]);

    let env = Environment::new();
    env.from_elements([(1_i64, None::<String>)])
        .write_parquet(path("null.parquet"))
        .column_names(["id", "name"])
        .run()
        .unwrap();
    assert_fails(
        |env| env.read_parquet::<Entry>(path("null.parquet")),
        ErrorKind::Data,
        &["null.parquet", "row group", "`name`", "Option"],
    );
    env.from_elements([("one", "one")]).write_parquet(path("text.parquet")).column_names(["id", "name"]).run().unwrap();
    assert_fails(
        |env| env.read_parquet::<Entry>(path("text.parquet")),
        ErrorKind::Schema,
        &["text.parquet", "`id`", "i64"],
    );
}

#[test]
fn a_sink_replaces_a_file_only_when_told() {
    let (env, directory) = (Environment::new(), tempdir().unwrap());
    let path = directory.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    assert_error(&entries(&env).write_csv(&path).run().unwrap_err(), ErrorKind::Io, &["out.csv", ".overwrite()"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    entries(&env).write_csv(&path).overwrite().run().unwrap();
    env.read_csv::<Entry>(&path).filter_by(|e| e.id.gt(1)).write_csv(&path).overwrite().run().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "id,name\n2,two\n");
}

#[test]
fn a_failed_job_leaves_every_path_as_it_was() {
    let directory = tempdir().unwrap();
    fs::write(directory.path().join("old.parquet"), "old").unwrap();
    let program = |env: &Environment, _| {
        let failing = env.from_elements(-30..5).select(|n| 100 / n);
        env.execute([
            entries(env).write_csv(directory.path().join("new.csv")),
            failing.write_parquet(directory.path().join("old.parquet")).overwrite(),
        ])
    };
    for (_, result) in Harness::default().run(program) {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Arithmetic);
    }
    assert_eq!(names_in(directory.path()), ["old.parquet"]);
    assert_eq!(fs::read_to_string(directory.path().join("old.parquet")).unwrap(), "old");
}

#[test]
fn an_empty_result_is_a_file_with_columns() {
    let (env, directory) = (Environment::new(), tempdir().unwrap());
    let (csv, parquet) = (directory.path().join("out.csv"), directory.path().join("out.parquet"));
    let none = entries(&env).first(0);
    env.execute([none.write_csv(&csv), none.write_parquet(&parquet)]).unwrap();
    assert_eq!(fs::read_to_string(csv).unwrap(), "id,name\n");
    assert_eq!(env.read_parquet::<Entry>(parquet).collect().unwrap(), []);
}

#[test]
fn column_names_must_differ_and_be_enough() {
    let (env, directory) = (Environment::new(), tempdir().unwrap());
    let path = directory.path().join("pairs.parquet");
    let pairs = entries(&env).select(|e| (e, e));
    let error_of = |sink: Sink| sink.run().unwrap_err();
    assert_error(&error_of(pairs.write_parquet(&path)), ErrorKind::Plan, &["`id`", "column_names"]);
    assert_error(
        &error_of(pairs.write_parquet(&path).column_names(["a"])),
        ErrorKind::Plan,
        &["expected 4 column names, found 1"],
    );
    assert_error(
        &env.execute([pairs.write_csv(&path), pairs.write_csv(&path)]).unwrap_err(),
        ErrorKind::Plan,
        &["two sinks"],
    );
    assert_eq!(names_in(directory.path()), [""; 0]);

    pairs.write_parquet(&path).column_names(["id", "name", "id2", "name2"]).run().unwrap();
    assert_eq!(env.read_parquet::<Entry>(&path).collect().unwrap(), entries(&env).collect().unwrap());
}

#[test]
fn arrow_batches_pass_through_without_a_copy() {
    let ids = Int64Array::from_iter_values(0..100);
    let names = StringViewArray::from_iter_values((0..100).map(|n| format!("a name of some length, {n}")));
    let batch =
        RecordBatch::try_from_iter([("name", Arc::new(names.clone()) as ArrayRef), ("id", Arc::new(ids.clone()))])
            .unwrap();

    let out = Environment::new().from_batches::<Entry>([batch]).collect_batches().unwrap();
    assert_eq!(out[0].column(0).as_primitive::<Int64Type>().values().as_ptr(), ids.values().as_ptr());
    assert_eq!(out[0].column(1).as_string_view().views().as_ptr(), names.views().as_ptr());
    assert_eq!(out[0].column(1).to_data(), names.to_data());
}

#[test]
fn no_column_fills_two_fields() {
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Login {
        user_id: i64,
        #[record(default)]
        userid: i64,
    }
    let (env, directory) = (Environment::new(), tempdir().unwrap());
    let read_in_each_way = |name: &str| {
        let (ids, path) = (env.from_elements([7_i64]), directory.path().join(name));
        let (csv, parquet) = (path.with_extension("csv"), path.with_extension("parquet"));
        fs::write(&csv, format!("{name}\n7\n")).unwrap();
        ids.write_parquet(&parquet).column_names([name]).run().unwrap();
        [env.read_csv::<Login>(&csv), env.read_parquet(&parquet), env.read_csv::<Row>(&csv).typed()]
    };
    for logins in read_in_each_way("user_id") {
        assert_eq!(logins.collect().unwrap(), [Login { user_id: 7, userid: 0 }]);
    }
    for logins in read_in_each_way("User ID") {
        assert_error(
            &logins.collect().unwrap_err(),
            ErrorKind::Schema,
            &["`User ID` fits both `user_id` and `userid`"],
        );
    }
}

#[test]
fn column_names_give_the_csv_of_a_tuple_a_header() {
    let (pairs, directory) = (Environment::new().from_elements([(1, "one")]), tempdir().unwrap());
    let path = directory.path().join("pairs.csv");
    for (sink, text) in
        [(pairs.write_csv(&path), "id,name\n1,one\n"), (pairs.write_as_csv(&path, "\n", ","), "1,one\n")]
    {
        sink.column_names(["id", "name"]).overwrite().run().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}
