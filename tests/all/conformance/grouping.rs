use arrowset::prelude::*;

use super::{Nested, Sale, concat, length, modulo};

cases! { case;
    group_reduce => case.check_on(|a: DataSet<Sale>| a.group_by(|x| x.0).reduce(|x, y| (x.0, x.1.max(y.1), x.2 + y.2))),
    group_composite_key => case.check_on(|a: DataSet<Sale>| {
        a.group_by(|x| (x.0, x.1)).aggregate(Aggregation::Min, |x| x.2)
    }),
    group_nested_key => case.check_on(|a: DataSet<Nested>| {
        a.group_by(|x| x.0.1).reduce_group(|g, out| out.collect(g.fold((0, 0), |(_, sum), x| (x.0.1, sum + x.1))))
    }),
    group_tuple_valued_key => case.check_on(|a: DataSet<Nested>| a.group_by(|x| x.0).reduce(|x, y| (x.0, x.1 + y.1))),
    group_key_selector_sorted => case.check_on(|a: DataSet<Sale>| {
        a.group_by(|x| length(x.0)).sort_group(|x| x.2.apply(|n| -n)).reduce_group(|g, out| {
            let mut g = g.peekable();
            out.collect((g.peek().unwrap().0.len() as i32, concat(g.map(|x| x.2))));
        })
    }),
    sort_group_two_fields => case.check_on(|a: DataSet<Sale>| {
        a.group_by(|x| x.0).sort_group(|x| x.1.desc()).sort_group(|x| x.2).reduce_group(|g, out| {
            let g: Vec<_> = g.collect();
            if g.len() > 1 {
                out.collect((&g[0].0, concat(g.iter().map(|x| x.2))));
            }
        })
    }),
    top_two_per_group => case.check_on(|a: DataSet<Sale>| a.group_by(|x| x.0).sort_group(|x| x.2.desc()).first(2)),
    first_per_group_unsorted => case.check_on(|a: DataSet<Sale>| a.group_by(|x| x.0).first(2)),
    group_combine_then_sum => case.check_on(|a: DataSet<Sale>| {
        let partial = a.group_by(|x| x.0).combine_group(|g, out| {
            out.collect(g.fold((String::new(), 0_i32, 0_i64), |(_, size, sum), x| (x.0, size + 1, sum + x.2)));
        });
        partial.group_by(|x| x.0).sum(|x| x.1).and_sum(|x| x.2)
    }),
    group_min_by => case.check_on(|a: DataSet<Sale>| a.group_by(|x| x.0).min_by(|x| (x.1, x.2))),
    group_max_by => case.check_on(|a: DataSet<Sale>| a.group_by(|x| x.0).max_by(|x| x.2)),
    group_with_partitioner => case.check_on(|a: DataSet<Sale>| {
        a.group_by(|x| x.1).with_partitioner(modulo)
            .reduce_group(|g, out| out.collect(g.fold((0, 0), |(_, sum), x| (x.1, sum + x.2))))
    }),
}
