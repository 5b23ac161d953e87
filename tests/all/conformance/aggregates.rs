use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{Sale, Site};

type Mixed = (i32, i64, f64, String);

cases! { case;
    named_aggregate_chain => case.check_on(|a: DataSet<Site>| {
        a.group_by(|x| x.site).aggregate(Aggregation::Sum, |x| x.n).and(Aggregation::Min, |x| x.lo).and_max(|x| x.hi)
    }),
    named_aggregate_sugar => case.check_on(|a: DataSet<Site>| {
        let numbers = |x: Site| (x.n, x.lo, x.hi);
        a.sum(|x| x.n).and_min(|x| x.lo).and_max(|x| x.hi).map(numbers)
            .union(&a.min(|x| x.n).and_sum(|x| x.lo).and_min(|x| x.hi).map(numbers))
            .union(&a.max(|x| x.n).and_max(|x| x.lo).and_sum(|x| x.hi).map(numbers))
    }),
    min_by_max_by_scaladoc => case.check_on_both(|a: DataSet<(i32, i32)>, b: DataSet<(i32, i32)>| {
        let rest = [a.max_by(|x| x.1), b.max_by(|x| x), a.min_by(|x| x.0), a.min_by(|x| x.1), b.min_by(|x| x)];
        rest.iter().fold(a.max_by(|x| x.0), |all, next| all.union(next))
    }),
    aggregate_and => case.check_on(|a: DataSet<Mixed>| {
        a.aggregate(Aggregation::Sum, |x| x.0).and(Aggregation::Max, |x| x.1).and_sum(|x| x.2).and_min(|x| x.3)
    }),
    aggregate_sugar => case.check_on(|a: DataSet<Mixed>| {
        let first = a.min(|x| x.0).and_sum(|x| x.1).and_max(|x| x.2).and_max(|x| x.3);
        first.union(&a.max(|x| x.0).and_min(|x| x.1).and_min(|x| x.2).and_min(|x| x.3))
    }),
    aggregate_of_aggregate => case.check_on(|a: DataSet<Sale>| {
        DataSet::from(a.group_by(|x| x.0).sum(|x| x.2)).max(|x| x.2).select(|x| x.2)
    }),
    empty_input_gives_no_row => case.check_values(|env| {
        let a = case.input::<Sale>(env, "a");
        Ok([
            a.sum(|x| x.1).count()?,
            a.min_by(|x| x.1).count()?,
            a.reduce(|x, _| x).count()?,
            a.reduce_group(|rows, out| out.collect(rows.count() as i64)).count()?,
            a.group_by(|x| x.0).sum(|x| x.1).count()?,
        ])
    }),
    // `sum` of a string does not compile.
    sum_of_string => case.check_fails(
        |env| case.input::<Sale>(env, "a").aggregate(Aggregation::Sum, |x| x.0).into(),
        ErrorKind::Plan,
        &["cannot sum `_0`", "found String"],
    ),
    reduce_all => case.check_on(|a: DataSet<i32>| a.reduce(|x, y| x * y)),
    combine_then_reduce_group_all => case.check_on(|a: DataSet<Sale>| {
        a.combine_group(|rows, out| out.collect(rows.fold((0_i64, 0), |(size, sum), x| (size + 1, sum + x.2))))
            .reduce_group(|parts, out| out.collect(parts.fold((0, 0), |(size, sum), x| (size + x.0, sum + x.1))))
    }),
}
