//! Column closures over the items of lists.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{check, check_fails};
use crate::harness::{Random, assert_fails, assert_ordered, assert_rows};

#[derive(Record, Clone, Debug, PartialEq)]
struct Line {
    name: String,
    price: Option<Decimal<2>>,
    tags: Vec<i32>,
}

fn orders() -> Vec<(i32, Option<Vec<Line>>)> {
    let tags = |random: &mut Random| Vec::from_iter((0..random.0.usize(..4)).map(|_| random.0.i32(0..9)));
    let line =
        |random: &mut Random, _| Line { name: random.text(), price: random.maybe(Random::decimal), tags: tags(random) };
    Random::seeded(3).rows(60, |random, number| {
        let lines = random.0.usize(..4).pow(3);
        (number % 9, random.maybe(|random| random.rows(lines, line)))
    })
}

#[test]
fn closures_nest_and_use_the_row() {
    let orders = orders();
    let kept = || orders.iter().filter(|order| order.0 != 4);
    let expected = kept().map(|(n, lines)| {
        let made = |line: &Line| {
            let tags = line.tags.iter().filter(|&tag| tag > n).map(|&tag| i64::from(tag + n) + line.name.len() as i64);
            (line.name.clone(), line.price, tags.collect::<Vec<_>>())
        };
        lines.as_ref().map(|lines| lines.iter().filter(|line| !line.tags.contains(n)).map(made).collect::<Vec<_>>())
    });
    let query = |env: &Environment| {
        env.from_elements(&orders).filter_by(|order| order.0.ne(4)).select(|(n, lines)| {
            lines.filter(|line| !line.tags.contains(n)).map(|line| {
                (line.name, line.price, line.tags.filter(|tag| tag.gt(n)).map(|tag| tag + n + line.name.len()))
            })
        })
    };
    assert_ordered(query, expected);
}

#[test]
fn items_may_be_structs() {
    let orders = orders();
    let expected = orders.iter().map(|(n, lines)| {
        let sorted = lines.clone().map(|mut lines| {
            lines.sort_by(|a, b| b.price.cmp(&a.price).then(a.tags.cmp(&b.tags)));
            lines
        });
        let at = |position: usize| lines.as_ref().and_then(|lines| lines.get(position).cloned());
        let last = lines.as_ref().and_then(|lines| lines.last()).map(|line| line.name.clone());
        (sorted, at(*n as usize), at(0), last)
    });
    let picked = |(n, lines): (Col<i32>, Col<Option<Vec<Line>>>)| {
        (lines.sort_by(|line| (line.price.desc(), line.tags)), lines.get(n), lines.first(), lines.last().name)
    };
    check(&orders, picked, expected);
    check([vec![2, 1]], |list| list.sort_by(|_| Vec::<Col<i32>>::new()), [vec![2, 1]]);
    let pairs = [vec![Some((1, None)), None, Some((2, Some('b')))]];
    check(
        &pairs,
        |pairs| (pairs.get(1), pairs.get(2), pairs.map(|pair| pair.0)),
        [(None::<(i32, Option<char>)>, Some((2, Some('b'))), vec![Some(1), None, Some(2)])],
    );
}

#[test]
fn any_and_all_skip_none() {
    let rows = [Some(vec![Some(1), None]), Some(vec![Some(1), Some(-1)]), Some(vec![None]), Some(vec![]), None];
    let expected = [(true, true), (true, false), (false, true), (false, true)].map(|(any, all)| (Some(any), Some(all)));
    check(&rows, |list| (list.any(|n| n.gt(0)), list.all(|n| n.gt(0))), expected.into_iter().chain([(None, None)]));
}

#[test]
fn a_closure_fails_only_for_the_items_that_it_is_shown() {
    let rows = [(0, vec![]), (2, vec![4, 0]), (0, vec![0])];
    let guarded = |(n, list): (Col<i32>, Col<Vec<i32>>)| {
        let share = 8 / n;
        (
            list.filter(|x| x.ne(0)).map(|x| 8 / x + share),
            list.map(|x| when(x.gt(0), share + 8 / x).otherwise(-1)),
            when(n.gt(0), list.map(|x| x / n)).or_none(),
        )
    };
    let expected = [(vec![], vec![], None), (vec![6], vec![6, -1], Some(vec![2, 0])), (vec![], vec![-1], None)];
    check(&rows, guarded, expected);
    let filtered =
        |env: &Environment| env.from_elements(&rows).filter_by(|r| r.0.gt(0)).select(|(n, list)| list.map(|x| x / n));
    assert_ordered(filtered, [vec![2, 0]]);
    check([vec![2, 0]], |list| list.slice(..1).map(|x| 8 / x), [vec![4]]);
    check_fails(&rows, |(_, list)| list.map(|x| 8 / x), ErrorKind::Arithmetic, &["division by zero", "`8 / item`"]);
}

#[test]
fn what_the_items_of_a_row_share_is_computed_once() {
    let calls = Arc::new(AtomicUsize::new(0));
    let lists = Environment::new().from_elements([vec![1_i64; 100_000], vec![], vec![1, 3]]);
    let shares = lists.select(|list| {
        let counted = list.apply_with(&calls, |list, calls| {
            calls.fetch_add(1, Relaxed);
            list.len()
        });
        list.map(|x| x * 100_000 / list.sum() + counted - list.get(x).unwrap_or(0)).sum()
    });
    assert_eq!(shares.collect().unwrap(), [100_000 * 100_000, 0, 100_001]);
    assert_eq!(calls.load(Relaxed), 2);
}

#[test]
fn a_chain_of_closures_makes_each_list_once() {
    let centred = |list: Col<Vec<i64>>, _| list.filter(|n| n.lt(99)).map(|n| n - list.min_item().unwrap_or(0) + 1);
    check([vec![5_i64, 7], vec![]], |list| (0..60).fold(list, centred), [vec![1_i64, 3], vec![]]);
}

#[test]
fn a_closure_may_be_the_condition_of_a_join() {
    let pairs = |env: &Environment| {
        let (lists, limits) =
            (env.from_elements([(1, vec![1, 5]), (2, vec![9])]), env.from_elements([(1, 4), (1, 5), (3, 0)]));
        let joined = lists.full_outer_join(&limits).where_(|l| l.0).equal_to(|r| r.0);
        joined.filter_by(|(l, r)| l.1.all(|n| n.le(r.1))).select(|(l, r)| l.1.map(|n| n + r.1))
    };
    assert_rows(pairs, [Some(vec![Some(6), Some(10)]), Some(vec![None])]);
}

#[test]
fn many_rows_may_share_a_long_list() {
    let squares = Vec::from_iter((0..3000_i64).map(|n| n * n));
    let numbers = Environment::new().generate_sequence(0, 99);
    let found = numbers.select(|n| (lit(&squares).contains(n), lit(&squares).filter(|square| square.lt(n)).last()));
    let expected = (0..100).map(|n| (squares.contains(&n), squares.iter().copied().rfind(|&square| square < n)));
    assert_eq!(found.collect().unwrap(), Vec::from_iter(expected));
}

#[test]
fn closures_run_on_groups_rows_and_maps() {
    let rows = [(1, 2_i64), (1, 6), (2, 5)];
    let shares = |env: &Environment| {
        env.from_elements(rows).group_by(|r| r.0).select(|g| g.collect(|r| r.1).map(|n| n * 100.0 / g.sum(|r| r.1)))
    };
    assert_rows(shares, [vec![25.0, 75.0], vec![100.0]]);
    let of_row = |env: &Environment| {
        let rows = env.from_elements([("a b", vec![1, 2])]).to_rows();
        rows.select(|r| r.field::<Vec<i64>>(1).map(|n| r.field::<String>(0).split(" ").get(n - 1)).join("+"))
    };
    assert_ordered(of_row, ["a+b"]);
    let sizes = [BTreeMap::from([("a", 1), ("b", 2)])];
    check(&sizes, |sizes| sizes.filter(|(_, size)| size.gt(1)), [BTreeMap::from([("b", 2)])]);
    check(
        [[1, 2, 3]],
        |array| (array.filter(|n| n.ne(2)), array.map(|n| n.apply(|n| (n, -n)).1)),
        [(vec![1, 3], vec![-1, -2, -3])],
    );
}

#[test]
fn an_item_cannot_leave_its_closure() {
    let parts = ["has a value for each item of a list", "explode"];
    let leaked = |list: Col<Vec<i32>>| {
        let mut leaked = lit(0);
        let _ = list.map(|item| std::mem::replace(&mut leaked, item));
        leaked
    };
    check_fails([vec![1]], leaked, ErrorKind::Plan, &parts);
    let lists = |env: &Environment| env.from_elements([vec![Some(1)]]);
    assert_fails(|env| lists(env).filter_select(|list, need| list.map(|n| need.some(n))), ErrorKind::Plan, &parts);
    assert_fails(|env| lists(env).window(|list, w| list.map(|n| w.sum(n))), ErrorKind::Plan, &parts);
}
