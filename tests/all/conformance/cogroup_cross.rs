use arrowset::prelude::*;

use super::{Entry, Sale, concat};

cases! { case;
    cogroup_without_function => case.check_on_both(|a: DataSet<(i32, i32)>, b: DataSet<(i32, i32)>| {
        let sum = |rows: &[(i32, i32)]| rows.iter().map(|x| x.1).sum::<i32>();
        let lists = a.co_group(&b).where_(|x| x.0).equal_to(|x| x.0).rebalance();
        lists.map(move |(l, r)| (sum(&l), l.len() as i32, sum(&r), r.len() as i32))
    }),
    cogroup_sorted_sides => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.co_group(&b).where_(|x| x.0).equal_to(|x| x.0)
            .sort_first_group(|x| x.1.desc())
            .sort_second_group(|x| x.1)
            .with(|l, r, out| out.collect((concat(l.map(|x| x.1)), concat(r.map(|x| x.1)))))
    }),
    cogroup_composite_anti_join => case.check_on_both(|a: DataSet<Sale>, b: DataSet<Entry>| {
        a.co_group(&b).where_(|x| (x.0, x.1)).equal_to(|x| (x.1, x.0)).with(|l, r, out| {
            if r.count() == 0 {
                l.for_each(|x| out.collect(x));
            }
        })
    }),
    cogroup_key_selector_empty_side => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.co_group(&b).where_(|x| x.0.apply(|n| n % 2)).equal_to(|x| x.0)
            .with(|l, r, out| out.collect((l.count() as i32, r.count() as i32)))
    }),
    cross_projected_duplicates => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.cross(&b).select(|(l, r)| (l.0, r.1))
    }),
    cross_and_join_with_empty => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.cross(&b).union(&a.join(&b).where_(|x| x.0).equal_to(|x| x.0))
    }),
}
