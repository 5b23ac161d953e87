//! The methods of lists, and lists exploded into rows.

use std::collections::{BTreeMap, HashMap};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails};
use crate::harness::{Random, assert_ordered, float_key};
use crate::recorded::recorded;

type List<T> = Option<Vec<Option<T>>>;
type Sample = (Option<i32>, List<i32>, List<String>, Option<BTreeMap<String, Option<i32>>>, Option<String>);

#[track_caller]
fn check_as_duckdb<C: Columns<Record: std::fmt::Debug>>(name: &str, columns: impl Fn(Cols<Sample>) -> C + Sync) {
    check(recorded::<Sample>("lists/rows"), columns, recorded::<C::Record>(name));
}

#[test]
fn the_values_of_lists_agree_with_duckdb() {
    check_as_duckdb("lists/reduced", |(n, list, words, ..)| {
        let (has_three, has_n, sum, mean) = (list.contains(3), list.contains(n), list.sum(), list.mean());
        let (min, max, min_word, max_word) = (list.min_item(), list.max_item(), words.min_item(), words.max_item());
        (has_three, has_n, sum, mean, min, max, min_word, max_word, list.last(), list.get(n), words.first())
    });
}

#[test]
fn lists_made_of_lists_agree_with_duckdb() {
    check_as_duckdb("lists/reshaped", |(n, list, words, ..)| {
        let (mapped, kept, upper) = (list.map(|x| x * n), list.filter(|x| x.gt(n)), words.map(Col::to_uppercase));
        let descending = list.sort_by(|x| x.desc());
        (list.sort(), descending, words.sort(), words.reverse(), list.slice(1..3), list.slice(n..), mapped, kept, upper)
    });
}

#[test]
fn maps_agree_with_duckdb() {
    check_as_duckdb("lists/maps", |(.., map, text)| {
        (map.get("x"), map.get(text), map.contains_key("y"), map.len(), map.keys(), map.values())
    });
    let places = [BTreeMap::from([(1_u8, ("a", 0.5))])];
    check(&places, |places| (places.get(1), places.get(300)), [(Some(("a", 0.5)), None::<(&str, f64)>)]);
}

#[test]
fn positions_in_strings_agree_with_duckdb() {
    check_as_duckdb("lists/strings", |(n, .., text)| {
        (text.find("wö"), text.substring(n..), text.substring(..n), text.pad_start(4, 'é'), text.pad_end(n, '.'))
    });
}

#[test]
fn the_lists_and_maps_of_a_row_have_the_same_methods() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/duckdb/lists/rows.parquet");
    let picked = |row: Cols<Row>| {
        let (list, map) =
            (row.field::<List<i64>>("numbers"), row.field::<Option<HashMap<String, Option<i64>>>>("sizes"));
        (list.filter(|n| n.gt(map.get("x"))).sum(), map.keys().last())
    };
    let expected = [
        (Some(8_i64), Some("y")),
        (Some(0), None),
        (None, None),
        (Some(0), Some("y")),
        (Some(14), Some("x")),
        (Some(35), Some("x")),
    ];
    assert_ordered(|env| env.read_parquet::<Row>(path).select(picked), expected);
}

#[test]
fn the_bounds_of_a_slice_may_be_anything() {
    let bounds = [(0, -1), (-9, 0), (2, 1), (-2, 9), (i64::MIN, i64::MAX), (i64::MAX, i64::MIN), (-9, -8)];
    let expected = ["aéc", "a", "", "éc", "aéc", "", ""].map(|text| (text, Vec::from_iter(text.chars())));
    check(bounds, |(a, b)| (lit("aéc").substring(a..=b), lit(['a', 'é', 'c']).slice(a..=b)), expected);
    check([-4, -3, 3, i64::MIN], |at| lit([(1,), (2,), (3,)]).get(at), [None, Some((1,)), None, None]);
}

#[test]
fn items_are_sorted_and_told_apart_as_keys_are() {
    fn agrees<T: Record + Clone + std::fmt::Debug, K: Ord>(item: fn(&mut Random) -> T, key: fn(&T) -> K) {
        let lists = Random::seeded(2).rows(30, |random, number| random.rows(number as usize, |random, _| item(random)));
        let expected = lists.iter().map(|list| {
            let (mut sorted, mut seen) = (list.clone(), std::collections::BTreeSet::new());
            sorted.sort_by_key(key);
            (sorted, Vec::from_iter(list.iter().filter(|item| seen.insert(key(item))).cloned()))
        });
        check(&lists, |list| (list.sort(), list.unique()), expected);
    }
    agrees(Random::float, |&float| float_key(float));
    agrees(Random::decimal, |&decimal| decimal);
    agrees(|random| random.0.i8(-9..9), |&number| number);
    agrees(|random| random.0.i64(..) >> random.0.u8(..64), |&number| number);
    agrees(|random| random.maybe(Random::text), |text| (text.is_none(), text.clone()));
    agrees(|random| (random.0.bool(), vec![random.0.u8(..2); random.0.usize(..3)]), Clone::clone);
    check([vec![1.0, f64::NAN, -2.0]], |list| (list.min_item(), list.max_item()), [(Some(-2.0), Some(f64::NAN))]);
}

#[test]
fn a_sum_is_wide_and_fails_only_if_its_result_does_not_fit() {
    check([vec![u8::MAX; 3], vec![]], |list| list.sum(), [765_u64, 0]);
    check([vec![i64::MAX, 1, -2]], |list| list.sum(), [i64::MAX - 1]);
    check([vec![u64::MAX; 2]], |list| list.mean(), [Some(u64::MAX as f64)]);
    check(
        [vec![Some(dec!(0.10)), None, Some(dec!(0.25))]],
        |list| (list.sum(), list.mean()),
        [(dec!(0.35), Some(0.175))],
    );
    check([vec![Some(0.5_f32), None], vec![]], |list| list.sum(), [0.5, 0.0]);
    check_fails([vec![i64::MAX, 1]], |list| list.sum(), ErrorKind::Arithmetic, &["overflow", "i64", "`map` the items"]);
}

#[test]
fn joining_skips_none() {
    let rows = [Some(vec![None, Some("a"), Some(""), None, Some("b")]), Some(vec![]), None];
    check(&rows, |words| words.join(", "), [Some("a, , b"), Some(""), None]);
}

#[test]
fn a_list_has_a_length_and_items() {
    let rows = [Some(vec![Some(1), None]), Some(vec![]), None, Some(vec![Some(2), Some(3)])];
    let expected = [(Some(2_i64), None), (Some(0), None), (None, None), (Some(2), Some(3))];
    check(&rows, |list| (list.len(), list.get(1)), expected);
}

#[test]
fn explode_keeps_the_order_and_drops_rows_without_items() {
    let rows = Random::seeded(1).rows(60, |random, number| {
        let items = random.0.usize(..5).pow(2);
        (number, random.maybe(|random| random.rows(items, |r, _| (r.decimal(), r.maybe(Random::text)))))
    });
    let kept = rows.iter().filter(|row| row.0 % 3 > 0);
    let pairs = kept.flat_map(|row| row.1.iter().flatten().map(move |item| (row, item)));
    let exploded = |env: &Environment| env.from_elements(&rows).filter_by(|r| (r.0 % 3).gt(0)).explode(|r| r.1);
    assert_ordered(exploded, pairs.clone());
    assert_ordered(|env| exploded(env).select(|(_, item)| item.1), pairs.map(|(_, item)| &item.1));
}

#[test]
fn a_map_explodes_into_its_entries() {
    let rows = [BTreeMap::from([(2, "b"), (1, "a")])];
    assert_ordered(|env| env.from_elements(&rows).explode(|map| map).select(|(_, entry)| entry), [(1, "a"), (2, "b")]);
}
