//! No file of a table is passed over, and no two of its columns or keys are merged.

use arrowset::ErrorKind;
use tempfile::tempdir;

use super::*;
use crate::harness::{assert_error, assert_fails, assert_ordered};
use crate::paths::tree;
use crate::rows::shown;

fn read(paths: impl Into<Paths>) -> String {
    outcome(&Environment::new().read_csv(paths))
}

#[test]
fn columns_with_different_names_stay_apart() {
    let root = tree([("a.csv", "id,Cost (£),n\n1,5,7\n"), ("b.csv", "id,Cost (€),N\n2,6,8\n")]);
    let expected = "id|Cost (£)|n|Cost (€)|N (1,5,7,None,None) (2,None,None,6,8)";
    assert_eq!(read(&root), expected);
    let env = Environment::new();
    let [a, b] = ["a.csv", "b.csv"].map(|name| env.read_csv::<Row>(root.path().join(name)));
    assert_eq!(outcome(&a.union(&b)), expected);
    let out = tempdir().unwrap();
    env.execute([a.write_parquet(out.path().join("a")), b.write_parquet(out.path().join("b"))]).unwrap();
    assert_eq!(outcome(&env.read_parquet(&out)), expected);
}

#[test]
fn a_union_rounds_no_number() {
    let env = Environment::new();
    let floats = env.from_elements([0.5]).to_rows();
    assert_eq!(outcome(&floats.union(&env.from_elements([dec!(1.10)]).to_rows())), "_0 (0.5) (1.1)");
    assert_refused(&outcome(&floats.union(&env.from_elements([(1_i64 << 53) + 1]).to_rows())), &["more digits"]);
    let scales = env.from_elements([dec!(1.5)]).to_rows().union(&env.from_elements([dec!(0.25)]).to_rows());
    assert_eq!(outcome(&scales), "_0 (1.50) (0.25)");
}

#[test]
fn a_subdirectory_is_read_or_named() {
    let hive = tree([("day=1/a.csv", "id\n1\n"), ("day=2/union_1/a.csv", "id\n2\n"), ("day=2/_tmp/a.csv", "id\n9\n")]);
    assert_eq!(read(&hive), "id|day (1,1) (2,2)");
    let root = tree([("a.csv", "id\n1\n"), ("late/b.csv", "id\n2\n")]);
    assert_refused(&read(&root), &["b.csv", "recursive(true)", "recursive(false)"]);
    assert_eq!(read(Paths::from(&root).recursive(true)), "id (1) (2)");
    assert_eq!(read(Paths::from(&root).recursive(false)), "id (1)");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&root, hive.path().join("day=3")).unwrap();
        assert_refused(&read(&hive), &["day=3", "link"]);
    }
}

#[test]
fn a_table_with_a_log_is_refused() {
    let root = tree([("t/_delta_log/0.json", "{}"), ("t/day=1/a.parquet", "x")]);
    for path in ["t", "t/day=1", "t/*/*.parquet", "**"] {
        assert_fails(|env| env.read_parquet::<i64>(root.path().join(path)), ErrorKind::Io, &["Delta table"]);
    }
}

#[test]
fn keys_keep_their_values() {
    let keys = |names: [&str; 2]| {
        let root = tree(
            names.map(|name| (format!("k={name}/a.csv"), "id\n1\n")).each_ref().map(|(name, text)| (&**name, *text)),
        );
        shown(&Environment::new().read_csv(&root))
    };
    assert_eq!(keys(["2.1", "2.10"]), "id: i64, k: String (1,2.1) (1,2.10)");
    assert_eq!(keys(["2.0", "2"]), "id: i64, k: String (1,2) (1,2.0)");
    assert_eq!(keys(["4", "NULL"]), "id: i64, k: Option<i64> (1,4) (1,None)");
    assert_eq!(keys(["NULL", "a"]), "id: i64, k: String (1,NULL) (1,a)");
    assert_eq!(keys(["4", "NA"]), "id: i64, k: String (1,4) (1,NA)");
    let (env, out) = (Environment::new(), tempdir().unwrap());
    env.from_elements([("4", 1), ("NULL", 2)])
        .write_parquet(out.path().join("t"))
        .partitioned_by(["_0"])
        .run()
        .unwrap();
    assert_eq!(outcome(&env.read_parquet(out.path().join("t"))), "_1|_0 (2,NULL) (1,4)");
}

#[test]
fn a_bad_file_stops_only_a_job_that_needs_it() {
    let env = Environment::new();
    let root = tree([("day=1/a.csv", "id,x\n1,2\n"), ("day=2/a.csv", "id,x\n1\n"), ("day=3/a.csv", "Access denied\n")]);
    let out = tree([("day=2/a.parquet", "not Parquet"), ("day=1/empty.parquet", "")]);
    env.from_elements([1]).write_parquet(out.path().join("day=1/a.parquet")).run().unwrap();
    for (rows, bad_days) in [(env.read_csv::<Row>(&root), 2..4), (env.read_parquet(&out), 2..3)] {
        let on = |day: i64| rows.filter_by(move |row| row.field::<i64>("day").eq(day)).count();
        assert_eq!(on(1).unwrap(), 1);
        bad_days.for_each(|day| assert!(on(day).unwrap_err().to_string().contains(&format!("day={day}"))));
    }
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Place {
    town: Option<String>,
    zip: Option<i32>,
}

#[derive(Record, Clone, Debug, PartialEq)]
struct Person {
    id: i64,
    home: Option<Place>,
}

#[test]
fn every_name_in_the_schema_picks_its_field() {
    let people =
        [Person { id: 1, home: Some(Place { town: Some("Oslo".into()), zip: None }) }, Person { id: 2, home: None }];
    let rows = |env: &Environment| env.from_elements(&people).to_rows();
    assert_ordered(|env| rows(env).select(|row| row.field::<Option<String>>("home.town")), [Some("Oslo"), None]);
    let rows = rows(&Environment::new());
    let names = Vec::from_iter(rows.schema().unwrap().fields().iter().map(|field| field.name.clone()));
    assert_eq!(outcome(&rows.select(|row| row.fields(&names))), "id|home.town|home.zip (1,Oslo,None) (2,None,None)");
    assert_eq!(rows.collect().unwrap()[0].get::<String>("Home.Town").unwrap(), "Oslo");
    assert_refused(&outcome(&rows.select(|row| row.without_fields(["home.zip"]))), &["inside a group", "`fields`"]);
}

#[test]
fn a_some_of_nothing_survives_or_is_refused() {
    let (env, out) = (Environment::new(), tempdir().unwrap());
    let (path, words) = (out.path().join("f"), &["would be read back as `None`"]);
    let nested = env.from_elements([(1, Some(None::<i32>))]);
    assert_error(&nested.write_csv(&path).run().unwrap_err(), ErrorKind::Data, words);
    assert_error(&nested.write_parquet(&path).run().unwrap_err(), ErrorKind::Data, words);
    assert_error(&nested.write_parquet(&path).partitioned_by(["_1"]).run().unwrap_err(), ErrorKind::Data, words);
    let in_list = env.from_elements([vec![Some(None::<i32>)]]);
    assert_error(&in_list.write_parquet(&path).run().unwrap_err(), ErrorKind::Data, words);

    let homeless = [Person { id: 1, home: Some(Place { town: None, zip: None }) }];
    assert_error(&env.from_elements(&homeless).write_csv(&path).run().unwrap_err(), ErrorKind::Data, words);
    env.from_elements(&homeless).write_parquet(&path).run().unwrap();
    assert_ordered(|env| env.read_parquet(&path), homeless);
}
