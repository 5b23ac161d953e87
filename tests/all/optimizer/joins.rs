//! The order of joins, and what one side tells the other.

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{assert_plan_has, plan_of};
use crate::harness::{assert_fails, assert_rows};

#[derive(Record)]
struct Sale {
    item: i32,
    shop: i32,
}

#[derive(Record)]
struct Shop {
    number: i32,
    town: i32,
}

#[derive(Record)]
struct Town {
    code: i32,
    is_capital: bool,
}

fn sales_in_the_capital(env: &Environment, hint: JoinHint) -> DataSet<i32> {
    let sales = env.from_elements((0..100).map(|item| Sale { item, shop: item % 20 }));
    let shops = env.from_elements((0..20).map(|number| Shop { number, town: number % 10 }));
    let towns = env.from_elements((0..10).map(|code| Town { code, is_capital: code == 3 }));
    let sold = sales.join(&shops).hint(hint).where_(|sale| sale.shop).equal_to(|shop| shop.number);
    let placed =
        sold.select(|(sale, shop)| (sale.item * 2, shop)).join(&towns).where_(|row| row.1.town).equal_to(|t| t.code);
    placed.filter_by(|(_, town)| town.is_capital).select(|(row, _)| row.0)
}

#[test]
fn the_selective_join_comes_first_unless_a_hint_fixes_the_order() {
    let free = |env: &Environment| sales_in_the_capital(env, JoinHint::OptimizerChooses);
    assert_rows(free, (0..10).map(|nth| 6 + 20 * nth));
    assert_plan_has(free, &["on shop == number", "on town == code"]);
    assert_plan_has(|env| sales_in_the_capital(env, JoinHint::BroadcastHashSecond), &["== code", "on shop == number"]);
}

#[test]
fn crosses_with_equalities_become_joins_in_any_number() {
    for count in [3, 12, 13, 30] {
        let query = |env: &Environment| {
            let numbers = |table: i32| env.from_elements((0..4).map(move |n| (n, table)));
            let cross = |all: DataSet<(i32, i32)>, table| {
                let matched = all.cross(&numbers(table)).filter_by(|(all, next)| all.0.eq(next.0));
                matched.select(|(all, next)| (next.0, all.1 + next.1))
            };
            (1..count).fold(numbers(0), cross)
        };
        let mut rows = query(&Environment::new()).collect().unwrap();
        rows.sort_unstable();
        assert_eq!(rows, [0, 1, 2, 3].map(|n| (n, count * (count - 1) / 2)));
        assert!(!plan_of(query).contains("every pair"));
    }
}

#[test]
fn two_keys_of_one_relation_that_equal_a_third_stay_equal_to_each_other() {
    let query = |env: &Environment| {
        let pairs = env.from_elements([(1, 1), (1, 2), (2, 2), (3, 1)]);
        let first = env.from_elements([1, 2, 3, 4, 5]).join(&pairs).where_(|n| n).equal_to(|pair| pair.0);
        let both = first.join(&env.from_elements([1, 2])).where_(|(n, pair)| (n, pair.1)).equal_to(|m| (m, m));
        both.select(|((_, pair), _)| pair)
    };
    assert_rows(query, [(1, 1), (2, 2)]);
}

#[test]
fn an_equality_that_can_fail_becomes_a_key_and_fails_only_if_there_are_pairs() {
    let query = |env: &Environment, days: &[i32], next_days: &[i32]| {
        env.from_elements(days.to_vec()).cross(&env.from_elements(next_days.to_vec())).filter_by(|(a, b)| (a + 1).eq(b))
    };
    assert_rows(|env| query(env, &[1, 2, 5], &[2, 3, 4]), [(1, 2), (2, 3)]);
    assert_plan_has(|env| query(env, &[1], &[2]), &["Join (inner) on left.value + 1 == right.value"]);
    assert_rows(|env| query(env, &[i32::MAX], &[]), [(0, 0); 0]);
    assert_fails(|env| query(env, &[i32::MAX], &[1]), ErrorKind::Arithmetic, &["2147483647 + 1"]);
}

#[test]
fn an_equality_that_can_fail_becomes_a_key_unless_an_earlier_condition_on_pairs_guards_it() {
    let pairs = |env: &Environment| env.from_elements([1, 2, 5, i32::MAX]).cross(&env.from_elements([2, 3, 6]));
    let small = |env: &Environment| pairs(env).filter_by(|(a, _)| a.lt(9));
    let together = |env: &Environment| small(env).filter_by(|(a, b)| (a + 1).eq(b) & a.max(b).ne(3));
    let apart = |env: &Environment| small(env).filter_by(|(a, b)| (a + 1).eq(b)).filter_by(|(a, b)| a.max(b).ne(3));
    for query in [&together as &(dyn Fn(&Environment) -> _ + Sync), &apart] {
        assert_rows(query, [(1, 2), (5, 6)]);
        assert_plan_has(query, &["!= 3", "Join (inner) on left.value + 1 == right.value", "Filter value < 9"]);
    }
    let guarded = |env: &Environment| pairs(env).filter_by(|(a, b)| a.lt(b) & (a + 1).eq(b) & a.lt(b));
    assert_rows(guarded, [(1, 2), (2, 3), (5, 6)]);
}

#[test]
fn the_keys_of_a_small_side_thin_out_the_other_without_changing_any_kind_of_join() {
    let many = |env: &Environment| {
        let rows = env.from_elements((0..60).map(|n| ((n % 6 > 0).then_some(n % 30), format!("name {}", n % 30))));
        rows.group_by(|row| row).select(|g| (g.key.0, g.key.1, g.count()))
    };
    let few = |env: &Environment| env.from_elements([(Some(7), "name 7"), (None, "name 6"), (Some(8), "other")]);
    let count = |rows: DataSet<i32>| rows.group_by(|one| one).select(|g| g.count());
    assert_rows(
        |env| many(env).semi_join(&few(env)).where_(|m| (m.0, m.1)).equal_to(|f| f),
        [(Some(7), "name 7", 2_i64)],
    );
    assert_rows(
        |env| count(many(env).anti_join(&few(env)).where_(|m| m.0).equal_to(|f| f.0).select(|_| lit(1))),
        [28_i64],
    );
    assert_rows(
        |env| count(many(env).join(&few(env)).nulls_equal().where_(|m| m.0).equal_to(|f| f.0).select(|_| lit(1))),
        [7_i64],
    );
    assert_rows(
        |env| few(env).left_outer_join(&many(env)).where_(|f| f.1).equal_to(|m| m.1).select(|(f, m)| (f.1, m.2)),
        [("name 6", Some(2_i64)), ("name 7", Some(2)), ("other", None)],
    );
}

#[test]
fn a_side_that_turns_out_larger_than_expected_joins_alike() {
    let query = |env: &Environment| {
        let many = env.from_elements([40]).flat_map(|count| 0..count);
        many.right_outer_join(&env.from_elements([3, 50])).where_(|n| n).equal_to(|n| n)
    };
    assert_rows(query, [(Some(3), 3), (None, 50)]);
}

#[test]
fn two_large_sets_are_not_joined_on_a_key_that_they_only_share_with_a_small_one() {
    // Nothing is known of the values that a closure returns.
    let query = |env: &Environment| {
        let shops = |rows: i32| env.from_elements(0..rows).map(|number| Shop { number, town: number % 5 });
        let towns = env.from_elements((0..5).map(|code| Town { code, is_capital: true }));
        let sales = env.from_elements(0..20_000).map(|n| Sale { item: n % 3000, shop: n % 500 });
        let buyers = towns.join(&shops(3000)).where_(|town| town.code).equal_to(|buyer| buyer.town);
        let bought = buyers.join(&sales).where_(|(_, buyer)| buyer.number).equal_to(|sale| sale.item);
        bought.join(&shops(500)).where_(|((town, _), sale)| (sale.shop, town.code)).equal_to(|s| (s.number, s.town))
    };
    let plan = query(&Environment::new()).explain().unwrap();
    let estimates = plan.split("about ").skip(1).map(|rest| rest.split_once(' ').unwrap().0.parse::<u32>().unwrap());
    assert_eq!(estimates.max(), Some(20_000), "{plan}");
    assert!(plan.lines().any(|line| line.contains("Join") && line.contains(" and ")), "{plan}");
}

#[test]
fn numbers_of_different_types_are_keys_and_still_compare_exactly() {
    fn decimals<const SCALE: u8>(env: &Environment, texts: &[&str]) -> DataSet<Decimal<SCALE>> {
        env.from_elements(texts.iter().map(|text| text.parse::<Decimal<SCALE>>().unwrap()))
    }
    let fine = |env: &Environment| decimals::<30>(env, &["1.5", "2", "2.000001"]);
    // The last value of each does not fit the larger scale.
    let coarse = |env: &Environment| decimals::<1>(env, &["1.5", "1.6", "100000000000000000000"]);
    let whole = |env: &Environment| env.from_elements([1, 2, i64::MAX]);

    let scales =
        |env: &Environment| coarse(env).cross(&fine(env)).filter_by(|(a, b)| a.eq(b)).select(|p| p.0.to_string());
    assert_rows(scales, ["1.5"]);
    let unmatched = |env: &Environment| whole(env).anti_join(&fine(env)).on(|a, b| a.eq(b));
    assert_rows(unmatched, [1, i64::MAX]);
    let floats = |env: &Environment| {
        let rounded = env.from_elements([2.0, 2.5, i64::MAX as f64, f64::NAN]);
        whole(env).cross(&rounded).filter_by(|(a, b)| a.eq(b))
    };
    assert_rows(floats, [(2_i64, 2.0)]);
    assert!(!plan_of(scales).contains("every pair") && !plan_of(floats).contains("every pair"));
    assert_plan_has(unmatched, &["try_cast"]);
}

#[test]
fn a_plan_tells_the_sides_apart_where_the_names_do_not() {
    let query = |env: &Environment| {
        let pairs = env.from_elements([(1, 2)]);
        pairs.semi_join(&pairs).on(|a, b| b.0.eq(a.1) & b.1.lt(a.0))
    };
    assert_plan_has(query, &["Join (semi) on left._1 == right._0 and right._1 < left._0"]);
}

#[test]
fn a_filter_on_the_end_of_a_sorted_table_is_estimated_from_all_of_it() {
    let env = Environment::new();
    for (rows, least, most) in [(73_000, 17_000.0, 19_500.0), (400_000, 50_000.0, 150_000.0)] {
        let late = env.generate_sequence(1, rows).filter_by(|day| day.gt(rows / 4 * 3));
        let plan = late.explain().unwrap();
        let estimate = plan.lines().filter(|line| line.contains("Filter")).find_map(|line| line.split_once("about "));
        let estimate: f64 = estimate.unwrap().1.split(' ').next().unwrap().parse().unwrap();
        assert!((least..most).contains(&estimate), "{plan}");
    }
}

#[test]
fn a_year_of_a_long_calendar_is_a_large_share_of_a_few_years_of_sales() {
    let (env, directory) = (Environment::new(), tempfile::tempdir().unwrap());
    let (days, sales) = (directory.path().join("days.parquet"), directory.path().join("sales.parquet"));
    env.generate_sequence(0, 73_000).select(|day| (day, day / 365)).write_parquet(&days).run().unwrap();
    env.generate_sequence(0, 99_999).select(|n| 36_500 + n * 31 % 1825).write_parquet(&sales).run().unwrap();
    for (year, about) in [(102, 15_000..27_000), (20, 0..1500)] {
        let days = env.read_parquet::<(i64, i64)>(&days).filter_by(|day| day.1.eq(year));
        let sold = env.read_parquet::<i64>(&sales).join(&days).where_(|day| day).equal_to(|day| day.0);
        let estimate = estimate_of(&sold, "Join");
        assert!(about.contains(&(estimate as u32)), "{estimate}");
    }
}

#[derive(Record)]
struct Takings {
    day: i64,
    amount: i64,
}

fn takings(env: &Environment) -> DataSet<Takings> {
    env.generate_sequence(0, 19_999).select(|n| Cols::<Takings> { day: n / 1000, amount: n % 100 })
}

/// The rows that are expected of the first such operator.
fn estimate_of<T: Record>(set: &DataSet<T>, operator: &str) -> f64 {
    let plan = set.explain().unwrap();
    let line = plan.lines().filter(|line| line.contains(operator)).find_map(|line| line.split_once("about "));
    line.unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn filters_are_tried_on_small_csv_files_and_in_partitioned_directories() {
    let (env, directory) = (Environment::new(), tempfile::tempdir().unwrap());
    let (file, table) = (directory.path().join("takings.csv"), directory.path().join("takings"));
    env.execute([takings(&env).write_csv(&file), takings(&env).write_parquet(&table).partitioned_by(["day"])]).unwrap();
    for takings in [env.read_csv::<Takings>(&file), env.read_parquet(&table)] {
        let estimate = estimate_of(&takings.filter_by(|row| row.day.lt(10) & row.amount.lt(5)), "Filter");
        assert!((350.0..700.0).contains(&estimate), "{estimate}");
    }
}

#[test]
fn the_first_rows_of_a_compressed_or_json_file_are_believed_only_if_some_pass() {
    let (env, directory) = (Environment::new(), tempfile::tempdir().unwrap());
    let (csv, json) = (directory.path().join("takings.csv.gz"), directory.path().join("takings.jsonl"));
    env.execute([takings(&env).write_csv(&csv), takings(&env).write_json(&json)]).unwrap();
    for takings in [env.read_csv::<Takings>(&csv), env.read_json(&json)] {
        let share = |kept: DataSet<Takings>| estimate_of(&kept, "Filter") / estimate_of(&kept, "Scan");
        assert!((0.04..0.06).contains(&share(takings.filter_by(|row| row.amount.lt(5)))));
        assert!((0.29..0.31).contains(&share(takings.filter_by(|row| row.day.ge(10)))));
    }
}
