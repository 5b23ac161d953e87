//! What an error tells a program, and a person who has made a first mistake.

use arrowset::prelude::*;
use arrowset::{Error, ErrorKind};

use crate::harness::{Harness, assert_error};

#[derive(Record, Debug)]
struct Pet {
    legs: u8,
}

fn place_of(error: &Error) -> (Option<&str>, Option<u64>, Option<&str>) {
    (error.file().and_then(|path| path.file_name()?.to_str()), error.line(), error.column())
}

#[test]
fn an_error_has_its_file_line_and_column_also_from_a_cluster() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name);
    std::fs::write(path("a.csv"), "kind,legs\n\"cat\nor dog\",4\neel,none\n").unwrap();
    std::fs::write(path("a.json"), "{\"legs\": 4}\n{\"legs\": -1}\n").unwrap();
    std::fs::write(path("a.txt"), b"fine\ncaf\xe9").unwrap();
    let gaps = Environment::new().from_elements([Some(4_u8), None]).select(|legs| cols! { legs: legs });
    gaps.write_parquet(path("a.parquet")).run().unwrap();
    gaps.write_ipc(path("a.arrow")).run().unwrap();
    Harness::default().run(|env, _| {
        let failure = |set: DataSet<Pet>| set.collect().unwrap_err();
        assert_eq!(place_of(&failure(env.read_csv(path("a.csv")))), (Some("a.csv"), Some(4), Some("legs")));
        assert_eq!(place_of(&failure(env.read_json(path("a.json")))), (Some("a.json"), Some(2), Some("legs")));
        assert_eq!(place_of(&failure(env.read_parquet(path("a.parquet")))), (Some("a.parquet"), None, Some("legs")));
        assert_eq!(place_of(&failure(env.read_ipc(path("a.arrow")))), (Some("a.arrow"), None, Some("legs")));
        assert_eq!(place_of(&failure(env.read_csv(path("b.csv")))), (Some("b.csv"), None, None));
        assert_eq!(place_of(&env.read_text(path("a.txt")).collect().unwrap_err()), (Some("a.txt"), Some(2), None));
    });
}

#[test]
fn a_file_given_to_the_wrong_reader_names_the_right_one() {
    let (directory, env) = (tempfile::tempdir().unwrap(), Environment::new());
    let (path, pets) = (directory.path().join("pets"), env.from_elements([Pet { legs: 4 }, Pet { legs: 200 }]));
    let sinks = [
        (pets.write_parquet(&path), "`read_parquet`"),
        (pets.write_ipc(&path), "`read_ipc`"),
        (pets.write_ipc_stream(&path), "`read_ipc`"),
    ];
    for (sink, reader) in sinks {
        sink.overwrite().run().unwrap();
        let sets = [env.read_csv::<Row>(&path), env.read_json(&path), env.read_parquet(&path), env.read_ipc(&path)];
        let errors = Vec::from_iter(sets.iter().filter_map(|set| set.count().err()));
        assert_eq!(errors.len(), 3);
        errors.iter().for_each(|error| assert_error(error, ErrorKind::Data, &[reader]));
    }
    std::fs::write(&path, "PAR1,PAR2\n3,4\n").unwrap();
    assert_eq!(env.read_csv::<Row>(&path).count().unwrap(), 1);
    for set in [env.read_parquet::<Row>(&path), env.read_ipc(&path)] {
        assert_error(&set.count().unwrap_err(), ErrorKind::Data, &["`read_csv`"]);
    }
}

#[test]
fn a_value_where_a_group_is_wanted_has_its_rust_type() {
    #[derive(Record, Debug)]
    struct Owner {
        pet: Pet,
    }
    let rows = Environment::new().from_elements(["cat"]).select(|pet| cols! { pet: pet }).to_rows();
    assert_error(&rows.typed::<Owner>().collect().unwrap_err(), ErrorKind::Schema, &["group of columns, found String"]);
}

#[test]
fn a_narrow_sum_overflows_as_a_sum() {
    let error = Environment::new().from_elements([100_i8, 100]).sum(|n| n).collect().unwrap_err();
    assert_error(&error, ErrorKind::Arithmetic, &["overflow: i8 cannot hold the sum", "`summarize"]);
    assert!(!error.to_string().contains("cast"), "{error}");
}

#[test]
fn a_struct_for_a_file_has_options_only_where_values_are_missing() {
    let (directory, env) = (tempfile::tempdir().unwrap(), Environment::new());
    let write = |name: &str, gap: Option<i64>| {
        let set = env.from_elements([(Some(1_i64), gap)]);
        let set = set.select(|(full, gap)| cols! { full: full, gap: gap, inner: cols! { x: full, y: gap } });
        set.write_parquet(directory.path().join(name)).run().unwrap();
    };
    write("a.parquet", Some(2));
    write("b.parquet", None);
    let rows = env.read_parquet::<Row>(directory.path());
    let source = |rows: &DataSet<Row>| rows.schema().unwrap().to_struct("A");
    for line in ["full: i64", "gap: Option<i64>", "x: i64", "y: Option<i64>"] {
        assert!(source(&rows).contains(line) && source(&rows.first(1)).contains(line), "{}", source(&rows));
    }
    let keys = rows.select(|r| r.fields(["gap"]));
    assert!(source(&keys.left_outer_join(&rows).on_fields(["gap"])).contains("full: Option<i64>"));
}

#[test]
fn a_plan_tells_the_sides_of_a_join_apart() {
    #[derive(Record)]
    struct Tick {
        id: i64,
        ts: i64,
    }
    let a = Environment::new().from_elements([Tick { id: 1, ts: 2 }]);
    let pairs = a.full_outer_join(&a).where_(|a| a.id).equal_to(|b| b.id);
    let plan = pairs.filter_by(|(a, b)| a.ts.le(b.ts) | a.ts.is_none() | b.ts.is_none()).explain().unwrap();
    assert!(plan.contains("left.ts <= right.ts") && !plan.contains(" ts <= ts"), "{plan}");

    let four = a.cross(&a).cross(&a).cross(&a).filter(|_| true).sort_by(|(((a, b), c), d)| a.ts + b.ts + c.ts + d.ts);
    let plan = four.explain().unwrap();
    assert!(plan.contains("left.ts + right.ts + right2.ts + right3.ts") && !plan.contains("_0."), "{plan}");
}
