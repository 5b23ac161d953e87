//! Frames, statistics, subtotals and pivots, with their types spelt out. It is only compiled.

#![expect(dead_code, reason = "nothing calls it")]

use arrowset::prelude::*;
use arrowset::{Frame, Group, GroupedDataSet, GroupingSets, InputFormat, Window};

type Sale = (String, i32);

fn windows(w: &Window, n: Col<i32>, gap: Col<Option<i32>>) {
    let _: [Col<f64>; 3] = [w.percent_rank(), w.cume_dist(), w.running_mean(n)];
    let _: [Col<i64>; 2] = [w.ntile(4), w.running_count(gap)];
    let _: [Col<i32>; 3] = [w.running_min(n), w.running_max(n), w.summarize(n, |g| g.mode(|n| n))];
    let (near, far): (Frame, Frame) = (w.rows(-1..=1), w.range(..=0.5));
    let _: [Col<Option<i32>>; 5] = [w.fill_forward(gap), w.fill_backward(gap), near.first(n), near.last(n), far.min(n)];
}

fn statistics(g: Group<Sale, Col<String>>) {
    let _: [Col<Option<f64>>; 2] = [g.covariance(|s| (s.1, s.1)), g.correlation(|s| (s.1, s.1))];
    let _: (Col<i64>, Col<f64>) = (g.approx_count_distinct(|s| s), g.approx_quantile(|s| s.1, 0.5));
    let _: (Col<String>, Col<bool>) = (g.join(|s| s.0, ", "), g.is_total(g.key));
}

fn shapes(sales: DataSet<Sale>, shops: GroupedDataSet<Sale, Col<String>>) {
    let sets: [GroupingSets<Sale, Col<Option<String>>>; 3] =
        [shops.rollup(), shops.cube(), shops.grouping_sets([&[0][..]])];
    let _: [DataSet<(String, i64)>; 2] = [shops.count(), sets[0].select(|g| (g.key.unwrap_or(""), g.count()))];
    let _: [DataSet<Row>; 2] = [shops.pivot(|s| s.1, |g| g.count()), shops.pivot_on(|s| s.1, [1], |g| g.count())];
    let _: [DataSet<Row>; 2] = [sales.unpivot(|s| s.0, |s| s.1), sales.describe()];
    let _: DataSet<i32> = sales.select(|(shop, units)| cols! { shop, units }).select(|s| s.units);
}

fn splits<F: InputFormat>(format: F, split: &F::Split) -> Option<String> {
    format.split_name(split)
}
