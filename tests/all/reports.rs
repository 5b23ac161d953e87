//! Totals at several levels, pivots, statistics and named columns.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use crate::harness::{Harness, assert_fails, assert_ordered, assert_rows, succeeded};
use crate::recorded::{assert_recorded, recorded};

#[derive(Record)]
struct Sale {
    id: i32,
    shop: Option<String>,
    year: Option<i32>,
    online: bool,
    units: Option<i64>,
    price: f64,
}

fn sales(env: &Environment) -> DataSet<Sale> {
    env.from_elements(recorded::<Sale>("reports/sales"))
}

fn names<T: Record>(set: &DataSet<T>) -> String {
    set.schema().unwrap().to_string().trim_end().replace('\n', ", ")
}

#[test]
fn rollups_cubes_and_grouping_sets() {
    assert_recorded("reports/rollup", |env| {
        sales(env).group_by(|s| (s.shop, s.year)).rollup().select(|g| {
            let totals = (g.is_total(g.key.0), g.is_total(g.key.1));
            (g.key, totals, g.count(), g.sum(|s| s.units), g.mean(|s| s.units).round_to(6), g.min(|s| s.price))
        })
    });
    let by_all = |env: &Environment| sales(env).group_by(|s| (s.shop, s.year, s.online));
    assert_recorded("reports/cube", |env| {
        by_all(env)
            .cube()
            .select(|g| (g.key, g.count(), g.count_distinct(|s| s.units), g.median(|s| s.price), g.first(|s| s.id)))
    });
    assert_recorded("reports/sets", |env| {
        by_all(env)
            .grouping_sets([&[0, 2][..], &[1], &[1], &[]])
            .select(|g| (g.key, g.max(|s| s.price), g.sum(|s| s.units)))
    });
    assert_recorded("reports/rollup_of_nothing", |env| {
        sales(env).first(0).group_by(|s| s.shop).rollup().select(|g| (g.key, g.count(), g.min(|s| s.price)))
    });
    assert_fails(
        |env| by_all(env).grouping_sets([&[3][..]]).select(|g| g.count()),
        ErrorKind::Plan,
        &["below 3, found 3"],
    );
    assert_fails(|env| by_all(env).select(|g| g.is_total(g.key.0)), ErrorKind::Plan, &["keys of a rollup"]);
}

#[test]
fn a_rollup_of_rows_has_optional_keys() {
    let report = |env: &Environment| {
        let rows =
            env.from_elements([("a", i64::MAX), ("b", i64::MAX), ("b", 1), ("b", -i64::MAX), ("c", -9)]).to_rows();
        rows.group_by(|r| r.fields([0])).rollup().select(|g| {
            g.key
                .with_field("all", g.is_total(g.key.field::<Option<String>>(0)))
                .with_field("sum", g.sum(|r| r.field::<i64>(1)))
        })
    };
    assert_eq!(names(&report(&Environment::new())), "_0: Option<String>, all: bool, sum: i64");
    assert_rows(
        |env| report(env).typed::<(Option<String>, bool, i64)>(),
        [(Some("a"), false, i64::MAX), (Some("b"), false, 1), (Some("c"), false, -9), (None, true, i64::MAX - 8)],
    );
}

#[test]
fn a_pivot_has_a_column_for_each_value() {
    let listed = |env: &Environment| {
        let by_shop = sales(env).group_by(|s| s.shop);
        by_shop.pivot_on(|s| s.year, [2021, 2023, 1999], |g| cols! { units: g.sum(|s| s.units), sales: g.count() })
    };
    type Cell = (Option<i64>, i64);
    assert_recorded("reports/pivot", |env| listed(env).typed::<(Option<String>, Cell, Cell, Cell)>());
    assert!(
        names(&listed(&Environment::new()))
            .starts_with("shop: Option<String>, 2021_units: Option<i64>, 2021_sales: i64")
    );

    let found = |env: &Environment| {
        let rows = env.from_elements([
            (1, Some(10.0), "a"),
            (1, None, "b"),
            (2, Some(-0.0), "c"),
            (1, Some(9.0), "d"),
            (1, Some(9.0), "e"),
        ]);
        rows.group_by(|r| r.0).pivot(|r| r.1, |g| g.last(|r| r.2))
    };
    let header = "_0: i32, 0.0: Option<String>, 9.0: Option<String>, 10.0: Option<String>, null: Option<String>";
    assert_eq!(names(&found(&Environment::new())), header);
    type Text = Option<String>;
    assert_rows(
        |env| found(env).typed::<(i32, Text, Text, Text, Text)>(),
        [(1, None, Some("e"), Some("a"), Some("b")), (2, Some("c"), None, None, None)],
    );
}

#[test]
fn pivots_at_their_limits() {
    let env = Environment::new();
    let of_nothing = sales(&env).first(0).group_by(|s| s.shop).pivot(|s| s.year, |g| g.count());
    assert_eq!((names(&of_nothing), of_nothing.count().unwrap()), ("shop: Option<String>".to_owned(), 0));
    let too_wide = env.generate_sequence(1, 20_000).group_by(|n| n % 2).pivot(|n| n, |g| g.count());
    assert_eq!(too_wide.count().unwrap_err().kind(), ErrorKind::Limit);
    let by_shop = |env: &Environment| sales(env).group_by(|s| s.shop);
    assert_fails(
        |env| by_shop(env).pivot_on(|s| s.year, ["2021"], |g| g.count()),
        ErrorKind::Plan,
        &["no value of `year`"],
    );
    assert_fails(
        |env| by_shop(env).pivot_on(|s| s.year, [1, 1], |g| g.count()),
        ErrorKind::Plan,
        &["two columns named `1`"],
    );
    // The rows of other values are not divided.
    let guarded = |env: &Environment| {
        env.from_elements([0_i64, 2]).group_by(|_| lit(1)).pivot_on(|n| n, [2], |g| g.sum(|n| 8 / n))
    };
    assert_rows(|env| guarded(env).typed::<(i32, i64)>(), [(1, 4_i64)]);
}

#[test]
fn unpivot_keeps_none_and_the_order() {
    type Long = (i32, String, Option<f64>);
    let long = |env: &Environment| sales(env).unpivot(|s| s.id, |s| (s.units, s.price));
    assert_eq!(names(&long(&Environment::new())), "id: i32, name: String, value: Option<f64>");
    assert_ordered(|env| long(env).typed::<Long>(), recorded::<Long>("reports/unpivot"));
    let of_rows =
        |env: &Environment| sales(env).to_rows().unpivot(|r| r.fields(["id"]), |r| r.fields(["units", "price"]));
    assert_ordered(|env| of_rows(env).typed::<Long>(), recorded::<Long>("reports/unpivot"));
    assert_fails(|env| sales(env).unpivot(|s| s.id, |s| (s.price, s.shop)), ErrorKind::Schema, &["`shop`", "one type"]);
    let amounts = |env: &Environment| env.from_elements([(dec!(1.5), dec!(2.25))]).unpivot(|_| lit(0), |r| r);
    assert_ordered(|env| amounts(env).select(|r| r.field::<Decimal<2>>("value")), [dec!(1.50), dec!(2.25)]);
}

#[test]
fn statistics_of_groups() {
    let groups = |env: &Environment| sales(env).group_by(|s| (s.shop, s.year));
    assert_recorded("reports/statistics", |env| {
        groups(env).select(|g| {
            let both = [g.covariance(|s| (s.units, s.price)), g.correlation(|s| (s.units, s.price))]
                .map(|own| own.round_to(6) + 0);
            (
                g.key,
                both[0],
                both[1],
                g.filter(|s| s.online).join(|s| s.shop, "+"),
                g.approx_count_distinct(|s| s.units),
            )
        })
    });
    assert_recorded("reports/modes", |env| groups(env).select(|g| (g.key, g.mode(|s| s.units))));
    assert_rows(
        |env| sales(env).first(0).summarize(|all| (all.mode(|s| s.price), all.approx_count_distinct(|s| s))),
        [(None::<f64>, 0_i64)],
    );
}

#[test]
fn approximations_are_close() {
    let env = Environment::builder().threads(2).build();
    let numbers = env.generate_sequence(0, 199_999).select(|n| n * 7919 % 100_000);
    let estimates =
        numbers.summarize(|all| (all.approx_count_distinct(|n| n.to_string()), all.approx_quantile(|n| n, 0.9)));
    let (distinct, quantile) = estimates.collect().unwrap()[0];
    assert!(
        (97_000..103_000).contains(&distinct) && (89_000.0..91_000.0).contains(&quantile.unwrap()),
        "{distinct} {quantile:?}"
    );

    let values =
        [(1, Some(f64::NEG_INFINITY)), (1, Some(3.0)), (1, Some(f64::INFINITY)), (2, None), (3, Some(f64::NAN))];
    let ends = |env: &Environment| {
        env.from_elements(values)
            .group_by(|v| v.0)
            .select(|g| <(_, _, _)>::from([0.0, 0.5, 1.0].map(|at| g.approx_quantile(|v| v.1, at))))
    };
    let nan = Some(f64::NAN);
    let many = env.generate_sequence(1, 2000).select(|n| when(n.gt(1900), f64::INFINITY).otherwise(n.cast::<f64>()));
    let ends_of_many = many.summarize(|all| (all.approx_quantile(|x| x, 0.0), all.approx_quantile(|x| x, 0.96)));
    assert_eq!(ends_of_many.collect().unwrap(), [(Some(1.0), Some(f64::INFINITY))]);
    let counts = Harness::default()
        .collect(|env| env.generate_sequence(1, 600).summarize(|all| all.approx_count_distinct(|n| n)));
    for (way, count) in counts {
        assert_eq!(succeeded(way, count), [600]);
    }
    assert_rows(ends, [(Some(f64::NEG_INFINITY), Some(3.0), Some(f64::INFINITY)), (None, None, None), (nan, nan, nan)]);
}

#[test]
fn describe_has_a_row_for_each_column() {
    assert_recorded("reports/described", |env| {
        let described = sales(env).select(|s| (s.units, s.price)).describe();
        let figures = described.select(|r| {
            r.without_fields(["column", "type"]).with_field("mean", r.field::<Option<f64>>("mean").round_to(6))
        });
        figures.typed::<(i64, i64, i64, String, String, f64, f64, f64, f64)>()
    });
    let others = |env: &Environment| env.from_elements([(None::<u8>, "b", vec![1]), (None, "a", vec![1])]);
    type Start = (String, String, i64, i64, i64, Option<String>, Option<f64>);
    let start = |set: DataSet<Row>| set.select(|r| r.fields([0, 1, 2, 3, 4, 5, 9])).typed::<Start>();
    assert_ordered(
        |env| start(others(env).describe()),
        [
            ("_0", "u8", 0_i64, 2_i64, 0_i64, None, None::<f64>),
            ("_1", "String", 2, 0, 2, Some("a"), None),
            ("_2", "Vec<i32>", 2, 0, 1, None, None),
        ],
    );
    assert_ordered(|env| others(env).first(0).describe().select(|r| r.field::<i64>("count")), [0_i64; 3]);
}

#[test]
fn named_columns_reach_files_and_later_closures() {
    let folder = tempfile::tempdir().unwrap();
    let written = Harness::default().run(|env, number| {
        let counts = env.from_elements(["b", "a", "b"]).group_by(|word| word).count();
        let named =
            counts.select(|(word, count)| cols! { word, #[record(rename = "Per cent")] share: count * 100 / 3 });
        let path = folder.path().join(format!("{number}.csv"));
        named.sort_by(|n| n.share).write_csv(&path).run().map(|_| std::fs::read_to_string(path).unwrap())
    });
    for (way, text) in written {
        assert_eq!(succeeded(way, text), "word,Per cent\na,33\nb,66\n");
    }
    let nested =
        sales(&Environment::new()).select(|s| cols! { row: s.fields(["id"]), r#type: cols! { online: s.online } });
    assert_eq!(
        nested.select(|n| (n.row.field::<i32>("id"), n.r#type.online)).count().unwrap(),
        nested.count().unwrap()
    );
}

#[test]
fn a_sum_in_place_names_the_wider_one() {
    let bytes = |env: &Environment| env.from_elements([100_i8, 100]);
    assert_fails(
        |env| bytes(env).sum(|n| n).into(),
        ErrorKind::Arithmetic,
        &["i8 cannot hold the sum 200", "`summarize(|all| all.sum(..))`"],
    );
    assert_rows(|env| bytes(env).summarize(|all| all.sum(|n| n)), [200_i64]);
}
