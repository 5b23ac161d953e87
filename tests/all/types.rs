//! The types beyond numbers and strings, in queries and through every format.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Harness, assert_error, assert_ordered, assert_rows, succeeded};

/// The rows come back from Arrow, Parquet and JSON, in every way.
#[track_caller]
pub fn assert_survives<T: Record + Debug + PartialEq>(rows: &[T]) {
    let directory = tempfile::tempdir().unwrap();
    let program = |env: &Environment, way: usize| {
        let (set, path) = (env.from_elements(rows), directory.path().join(way.to_string()));
        set.write_parquet(&path).run()?;
        set.write_json(path.with_extension("json")).run()?;
        let sets = [env.read_parquet(&path), env.read_json(path.with_extension("json"))];
        Ok([sets[0].collect()?, sets[1].collect()?, env.from_batches::<T>(set.collect_batches()?).collect()?])
    };
    for (way, result) in Harness::default().run(program) {
        assert_eq!(succeeded(way, result), [rows; 3], "{way:?}");
    }
}

/// The rows are written as `text`, and come back from it.
#[track_caller]
pub fn assert_csv<T: Record + Debug + PartialEq>(rows: &[T], text: &str) {
    let (env, file) = (Environment::new(), tempfile::NamedTempFile::new().unwrap());
    env.from_elements(rows).write_csv(&file).overwrite().run().unwrap();
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    assert_eq!(env.read_csv::<T>(&file).collect().unwrap(), rows);
}

pub fn read_csv<T: Record>(text: &str) -> arrowset::Result<Vec<T>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Environment::new().read_csv(&file).collect()
}

/// Writes the rows to Parquet, and reads them as another type.
pub fn reread<U: Record>(rows: impl IntoIterator<Item: IntoRecord>) -> arrowset::Result<Vec<U>> {
    let (env, file) = (Environment::new(), tempfile::NamedTempFile::new().unwrap());
    env.from_elements(rows).write_parquet(&file).overwrite().run()?;
    env.read_parquet(&file).collect()
}

pub fn printed(rows: impl IntoIterator<Item: IntoRecord>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    Environment::new().from_elements(rows).write_as_text(&file).overwrite().run().unwrap();
    std::fs::read_to_string(&file).unwrap()
}

pub fn at(text: &str) -> NaiveDateTime {
    text.parse().unwrap()
}

#[test]
fn times_compare_group_and_sort() {
    let stamps = ["2024-02-29T12:00:00.000001", "1500-06-01T00:00:00", "9999-12-31T23:59:59", "1500-06-01T00:00:00"];
    let rows = stamps.map(at).map(|t| (t, t.and_utc(), t.time(), t - at("2000-01-01T00:00:00"), 'é'));
    assert_ordered(|env| env.from_elements(rows).sort_by(|r| r.3), [1, 3, 0, 2].map(|row| rows[row]));
    assert_ordered(|env| env.from_elements(rows).filter_by(|r| r.1.gt(rows[0].1) & r.4.eq('é')), [rows[2]]);
    assert_rows(
        |env| env.from_elements(rows).group_by(|r| r.2).select(|g| (g.max(|r| r.0), g.count())),
        [(rows[0].0, 1_i64), (rows[1].0, 2), (rows[2].0, 1)],
    );
}

#[test]
fn single_values_survive_every_format() {
    let t = at("1500-06-01T01:02:03.000004");
    let rows = [(t, Some(t.and_utc()), t.time(), TimeDelta::milliseconds(-1500), ',', usize::MAX, isize::MIN)];
    assert_survives(&rows);
    assert_csv(
        &rows,
        "1500-06-01T01:02:03.000004,1500-06-01T01:02:03.000004Z,01:02:03.000004,-PT1.5S,\",\",\
         18446744073709551615,-9223372036854775808\n",
    );
}

#[test]
fn a_zone_is_never_assumed_or_dropped() {
    let noon = at("2024-01-01T12:00:00");
    assert_eq!(read_csv::<DateTime<Utc>>("2024-01-01 13:00+01:00\n").unwrap(), [noon.and_utc()]);
    assert_error(&read_csv::<DateTime<Utc>>("2024-01-01 13:00\n").unwrap_err(), ErrorKind::Data, &["`NaiveDateTime`"]);
    assert_error(&reread::<NaiveDateTime>([noon.and_utc()]).unwrap_err(), ErrorKind::Schema, &["`DateTime<Utc>`"]);
    assert_eq!(reread::<NaiveDateTime>([noon.date()]).unwrap(), [at("2024-01-01T00:00:00")]);
}

#[test]
fn a_usize_is_a_number() {
    let lengths = |env: &Environment| env.from_elements(["a", "bcd"]).select(|text| text.apply(str::len));
    assert_rows(
        |env| lengths(env).filter_by(|n| n.gt(1)).select(|n| (n * n + 1_usize, n - lit(4_i64))),
        [(10_usize, -1_i64)],
    );
}

#[test]
fn collections_survive_and_print() {
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Stop {
        name: Option<String>,
        fares: Vec<Decimal<2>>,
        waits: Option<(TimeDelta, char)>,
    }
    type OddKey = Option<(i32, bool)>;
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Route {
        id: i32,
        stops: Option<Vec<Option<Stop>>>,
        first: Option<Stop>,
        grid: Vec<Vec<Option<i16>>>,
        photo: Vec<u8>,
        digest: Option<[u8; 2]>,
        corners: [(f32, f32); 2],
        tags: HashMap<String, Vec<String>>,
        odd_keys: BTreeMap<OddKey, Option<Stop>>,
        name: String,
    }
    let stop = |n: i32| Stop {
        name: (n % 2 == 0).then(|| format!("the stop with number {n}")),
        fares: vec![dec!(1.25); n as usize % 3],
        waits: (n % 3 == 0).then_some((TimeDelta::seconds(n.into()), 'ß')),
    };
    let route = |id: i32| Route {
        id,
        stops: (id % 5 > 0).then(|| (1..id % 5).map(|n| (n != 2).then(|| stop(id + n))).collect()),
        first: (id % 4 > 0).then(|| stop(id)),
        grid: (0..id % 3).map(|n| vec![(id % 2 == 0).then_some(7); n as usize]).collect(),
        photo: vec![0xff; id as usize],
        digest: (id % 2 == 0).then_some([0, id as u8]),
        corners: [(0.5, id as f32), (-1.0, 2.0)],
        tags: (0..id % 4).map(|n| (n.to_string(), vec!["x".to_owned(); n as usize])).collect(),
        odd_keys: [(None, Some(stop(id))), (Some((id, true)), None)].into(),
        name: id.to_string(),
    };
    assert_survives(&(0..40).map(route).collect::<Vec<_>>());
    assert_survives::<Route>(&[]);
    assert_eq!(
        printed([(vec![vec![Some(1), None], vec![]], HashMap::from([("b", 2), ("a", 1)]))]),
        "([[1,None],[]],{a=1,b=2})\n"
    );
}

#[test]
fn a_list_that_does_not_fit_says_what_to_declare() {
    assert_error(
        &reread::<[i32; 2]>([vec![1]]).unwrap_err(),
        ErrorKind::Data,
        &["expected [i32; 2], found a list of 1"],
    );
    assert_error(&reread::<Vec<i32>>([[None::<i32>]]).unwrap_err(), ErrorKind::Data, &["`element`", "`Option<i32>`"]);
    assert_error(&reread::<String>([[[1_i64]]]).unwrap_err(), ErrorKind::Schema, &["`Vec<Vec<i64>>`"]);
    assert_error(&reread::<String>([vec![0xff_u8]]).unwrap_err(), ErrorKind::Data, &["not UTF-8", "`Vec<u8>`"]);
    assert_error(&read_csv::<Vec<i32>>("1\n").unwrap_err(), ErrorKind::Plan, &["Vec<i32>", "use Parquet"]);
    assert_eq!(reread::<Vec<(i64, String)>>([BTreeMap::from([(1, "a")])]).unwrap(), [[(1, "a".to_owned())]]);
    assert_eq!(reread::<BTreeMap<i32, i32>>([[(2, 9), (1, 0)]]).unwrap(), [[(1, 0), (2, 9)].into()]);
    let twice = reread::<BTreeMap<i32, i32>>([[(2, 0), (1, 0), (2, 9)]]).unwrap_err();
    assert_error(&twice, ErrorKind::Data, &["same key twice", "`Vec<(i32, i32)>`"]);
}

#[cfg(feature = "uuid")]
#[test]
fn uuids_order_as_their_bytes_and_survive() {
    let ids = [0, 1 << 64, u128::MAX >> 1, u128::MAX].map(uuid::Uuid::from_u128);
    let rows = ids.map(|id| (id, vec![Some(id), None]));
    assert_survives(&rows);
    assert_csv(&ids[1..2], "00000000-0000-0001-0000-000000000000\n");
    assert_ordered(|env| env.from_elements(ids.repeat(2)).distinct().sort_by(|id| id), ids);
    assert_ordered(|env| env.from_elements(ids).filter_by(|id| id.gt(ids[2]) | id.is_in([ids[0]])), [ids[0], ids[3]]);
    assert_rows(
        |env| env.from_elements(ids).join(&env.from_elements([ids[0]])).where_(|id| id).equal_to(|id| id),
        [(ids[0], ids[0])],
    );
    assert_eq!(reread::<uuid::Uuid>(["FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF"]).unwrap(), [ids[3]]);
}

#[derive(Record, Clone, Copy, Debug, PartialEq)]
struct Point {
    x: i32,
    y: i32,
}

#[test]
fn a_newtype_of_a_struct_finds_its_columns_by_name() {
    #[derive(Record, Debug, PartialEq)]
    struct Corner(Point);
    #[derive(Record)]
    struct Swapped {
        y: i32,
        x: i32,
    }
    let corner = || Corner(Point { x: 1, y: 2 });
    assert_csv(&[corner()], "x,y\n1,2\n");
    assert_eq!(read_csv::<Option<Corner>>("y,x\n2,1\n").unwrap(), [Some(corner())]);
    assert_eq!(reread::<Corner>([Swapped { y: 2, x: 1 }]).unwrap(), [corner()]);
}

#[test]
fn a_tuple_in_a_field_is_a_group_whatever_it_holds() {
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Line {
        ends: (Point, Option<Point>),
        style: (u8, (bool, char)),
    }
    let point = Point { x: 1, y: 2 };
    let rows = [None, Some(point)].map(|end| Line { ends: (point, end), style: (3, (true, 'a')) });
    assert_survives(&rows);
    assert_survives(&[vec![(point, point)]]);
    assert_survives(&[BTreeMap::from([(1, (point, point))])]);
    let header = "ends._0.x,ends._0.y,ends._1.x,ends._1.y,style._0,style._1._0,style._1._1";
    assert_csv(&rows, &format!("{header}\n1,2,,,3,true,a\n1,2,1,2,3,true,a\n"));
    assert_ordered(|env| env.from_elements(&rows).to_rows().typed::<Line>(), &rows);
}

#[test]
fn a_list_of_a_newtype_of_u8_is_binary() {
    #[derive(Record, Clone, Debug, PartialEq)]
    struct Byte(u8);
    assert_survives(&[vec![Byte(0xff)], vec![]]);
    assert_eq!(reread::<String>([[Byte(b'a')]]).unwrap(), ["a"]);
    assert_eq!(reread::<Vec<Byte>>(["a"]).unwrap(), [[Byte(b'a')]]);
}

#[test]
fn a_variant_of_any_name_comes_back_from_csv() {
    #[derive(Record, Clone, Copy, Debug, PartialEq)]
    enum Nail {
        #[record(rename = "5\"")]
        Short,
        #[record(rename = "5\"\"")]
        Odd,
        #[record(rename = " 9, bent ")]
        Bent,
    }
    let rows = [(1, Some(Nail::Short)), (2, Some(Nail::Odd)), (3, Some(Nail::Bent)), (4, None)];
    assert_csv(&rows, "1,\"5\"\"\"\n2,\"5\"\"\"\"\"\n3,\" 9, bent \"\n4,\n");
}
