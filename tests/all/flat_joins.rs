//! Joins by the names of fields, and chains of joins with flat tuples.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::as_of_joins::Event;
use crate::harness::{assert_fails, assert_rows};
use crate::recorded::recorded;

#[derive(Record, Clone, Debug)]
struct Stock {
    part: i32,
    count: i64,
}

#[derive(Record, Clone, Debug)]
struct Sale {
    count: u8,
    part: i64,
    shop: String,
}

fn sets(env: &Environment) -> (DataSet<Stock>, DataSet<Sale>) {
    let sale = |part, count| Sale { count, part, shop: "north".to_owned() };
    (
        env.from_elements([Stock { part: 1, count: 5 }, Stock { part: 2, count: 6 }]),
        env.from_elements([sale(2, 6), sale(3, 1)]),
    )
}

fn fields(rows: DataSet<Row>) -> String {
    rows.schema().unwrap().to_string().lines().collect::<Vec<_>>().join(", ")
}

#[test]
fn a_key_appears_once_and_other_names_are_told_apart() {
    let (a, b) = sets(&Environment::new());
    assert_eq!(fields(a.join(&b).on_fields(["part"])), "part: i64, count: i64, count_right: u8, shop: String");
    assert_eq!(fields(a.left_outer_join(&b).on_shared_fields()), "part: i64, count: i64, shop: Option<String>");
    assert_eq!(fields(a.anti_join(&b).on_fields(["part"])), "part: i32, count: i64");
    let query = |env: &Environment| {
        let (a, b) = sets(env);
        let (right, full) =
            (a.right_outer_join(&b).on_fields(["part"]), a.full_outer_join(&b.to_rows()).on_fields(["part"]));
        right.union(&full).select(|row| {
            (row.field::<i64>("part"), row.field::<Option<i64>>("count"), row.field::<Option<u8>>("count_right"))
        })
    };
    let of_right = [(2_i64, Some(6_i64), Some(6_u8)), (3, None, Some(1))];
    assert_rows(query, [&of_right[..], &of_right, &[(1, Some(5), None)]].concat());
}

#[test]
fn as_duckdb_through_a_file() {
    let (env, folder) = (Environment::new(), tempfile::tempdir().unwrap());
    let [trades, quotes] = ["joins/trades", "joins/quotes"].map(|name| env.from_elements(recorded::<Event>(name)));
    let quotes = quotes.filter_by(|q| q.id.lt(9)).select(|q| q.fields(["symbol", "time"]));
    let (joined, path) =
        (trades.select(|t| t.fields(["id", "symbol"])).full_outer_join(&quotes), folder.path().join("joined.parquet"));
    joined.on_shared_fields().write_parquet(&path).run().unwrap();
    type Joined = (Option<i32>, Option<String>, Option<NaiveDateTime>);
    let mut expected = recorded::<Joined>("joins/by_name");
    let mut rows = env.read_parquet::<Joined>(&path).collect().unwrap();
    expected.sort();
    rows.sort();
    assert_eq!(rows, expected);
}

#[test]
fn a_group_as_the_key_and_an_as_of_join() {
    #[derive(Record, Clone, Debug)]
    struct Held {
        stock: Stock,
        day: i32,
    }
    let held = |part, day| Held { stock: Stock { part, count: 0 }, day };
    let query = |env: &Environment| {
        let (a, b) =
            (env.from_elements([held(1, 5), held(2, 5)]), env.from_elements([held(2, 4), held(2, 3), held(3, 1)]));
        let nearest = a.join(&b).as_of(|a| a.day, |b| b.day).on_fields(["stock"]);
        let all = a.full_outer_join(&b).on_fields(["stock"]).union(&nearest);
        all.select(|row| (row.field::<Stock>("stock").part, row.field::<Option<i32>>("day_right")))
    };
    assert_rows(query, [(1, None), (2, Some(4)), (2, Some(3)), (3, Some(1)), (2, Some(4))]);
}

#[test]
fn faults_say_what_to_do() {
    let refused = |query: fn(DataSet<Stock>, DataSet<Sale>) -> DataSet<Row>, kind, parts: &[&str]| {
        assert_fails(|env| query(sets(env).0, sets(env).1), kind, parts);
    };
    refused(|a, b| a.join(&b).on_fields(["shop"]), ErrorKind::Schema, &["first input", "shop"]);
    refused(
        |a, b| a.join(&b.select(|b| b.shop)).on_shared_fields(),
        ErrorKind::Schema,
        &["(part, count)", "rename_field"],
    );
    refused(
        |a, b| a.join(&b.select(|b| b.fields(["shop"]).rename_field(0, "part"))).on_shared_fields(),
        ErrorKind::Schema,
        &["`part` is i32 in the first input and String in the second"],
    );
    refused(
        |a, b| a.join(&b).on_fields(["part"]).join(&b).on_fields(["part"]),
        ErrorKind::Plan,
        &["`count_right`", "rename_field"],
    );
}

#[test]
fn flat_tuples_have_the_plan_of_nested_ones() {
    let env = Environment::new();
    let [a, b, c, d] = [90_000, 80_000, 70_000, 5].map(|rows| env.generate_sequence(1, rows));
    let pairs = a.join(&b).where_(|a| a).equal_to(|b| b).join(&c).where_(|(_, b)| b).equal_to(|c| c);
    let nested = pairs.join(&d).where_(|((a, _), _)| a).equal_to(|d| d).select(|(((a, _), c), d)| a + c + d);
    let flat = pairs.flat().join(&d).where_(|(a, ..)| a).equal_to(|d| d).flat().select(|(a, _, c, d)| a + c + d);
    let operators = |set: &DataSet<i64>| {
        let plan = set.explain().unwrap();
        Vec::from_iter(
            plan.lines().map(|line| (line.split(['[', '(']).next().unwrap().to_owned(), line.contains("about 5 rows"))),
        )
    };
    assert_eq!(operators(&flat), operators(&nested));
    assert_eq!(flat.sort_by(|sum| sum).collect().unwrap(), [3, 6, 9, 12, 15]);
}
