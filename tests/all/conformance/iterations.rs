use arrowset::ErrorKind;
use arrowset::prelude::*;

use super::{Case, Site};

type Pair = (i64, i64);

cases! { case;
    bulk_fixed_rounds => case.check_on(|a: DataSet<(String, i32)>| a.iterate(5, |s| s.map(|x| (x.0, x.1 + 1)))),
    bulk_termination => case.check_on(|a: DataSet<(String, i32)>| {
        a.iterate_with_termination(5, |s| {
            let next = s.map(|x| (x.0, x.1 + 1));
            (next.clone(), next.filter(|x| x.1 < 3))
        })
    }),
    delta_named_key_unmanaged => case.check_on(|a: DataSet<Site>| {
        a.iterate_delta(&a, 10, |x| x.site, |s, w| {
            let pairs = w.join(&s).where_(|x| x.site).equal_to(|x| x.site);
            let delta = pairs.map(|(x, old)| Site { n: old.n + 1, lo: old.lo + x.n, ..old });
            (delta.clone(), delta.filter(|x| x.n < 4))
        })
    }),
    bulk_superstep_number => case.check_on(|a: DataSet<i64>| {
        a.iterate(3, |s| s.with_superstep().map(|x, superstep| x * 10 + superstep as i64))
    }),
    bulk_aggregator => case.check_on(|a: DataSet<(i64, String)>| {
        a.iterate(3, |s| {
            s.with_aggregator(&Aggregator::<i64>::new()).map(|x, total| {
                *total.current += x.0;
                (x.0 * 2, format!("{} {}", x.1, total.previous.unwrap_or(&-1)))
            })
        })
    }),
    bulk_convergence_criterion => case.check_on(|a: DataSet<i64>| {
        let total = Aggregator::converging(|_, total: &i64| *total >= 48);
        a.iterate(20, |s| {
            s.with_aggregator(&total).map(|x, total| {
                *total.current += x * 2;
                x * 2
            })
        })
    }),
    bulk_broadcast_of_current_state => case.check_on(|a: DataSet<i64>| {
        a.iterate(3, |s| s.with_broadcast_set(&s).map(|x, all: &[i64]| x + all.iter().max().unwrap()))
    }),
    delta_connected_components => case.check(|env| components(case, env, 20)),
    delta_stops_at_max_rounds => case.check(|env| components(case, env, 2)),
    delta_cogroup_inserts_new_keys => case.check_on_both(|a: DataSet<(i32, i64)>, b: DataSet<(i32, i64)>| {
        a.iterate_delta(&b, 5, |x| x.0, |s, w| {
            let delta = w.co_group(&s).where_(|x| x.0).equal_to(|x| x.0).with(|mut l, old, out| {
                let (key, first) = l.next().unwrap();
                out.collect((key, first + l.chain(old).map(|x| x.1).sum::<i64>()));
            });
            (delta.clone(), delta.filter(|_| false))
        })
    }),
    delta_join_on_other_key => case.check_fails(
        |env| {
            let v = case.input::<Pair>(env, "v");
            v.iterate_delta(&v, 5, |x| x.0, |s, w| {
                let delta = w.join(&s).where_(|x| x.1).equal_to(|x| x.1).map(|(_, old)| old);
                (delta.clone(), delta)
            })
        },
        ErrorKind::Plan,
        &["has the key (_0), but is joined on (_1)"],
    ),
}

fn components(case: &Case, env: &Environment, rounds: usize) -> DataSet<Pair> {
    let (vertices, edges) = (case.input::<Pair>(env, "v"), case.input::<Pair>(env, "e"));
    vertices.iterate_delta(
        &vertices,
        rounds,
        |x| x.0,
        |s, w| {
            let offers = w.join(&edges).where_(|x| x.0).equal_to(|edge| edge.0).map(|(x, edge)| (edge.1, x.1));
            let pairs = offers.group_by(|x| x.0).min(|x| x.1).join(&s).where_(|x| x.0).equal_to(|x| x.0);
            let delta = pairs.flat_map(|(offer, old)| (offer.1 < old.1).then_some(offer));
            (delta.clone(), delta)
        },
    )
}
