use arrowset::ErrorKind;
use arrowset::JoinHint::{
    BroadcastHashFirst, BroadcastHashSecond, OptimizerChooses, RepartitionHashFirst, RepartitionHashSecond,
    RepartitionSortMerge,
};
use arrowset::prelude::*;

use super::{Case, Entry, Nested, Sale};

cases! { case;
    hint_inner_optimizer_chooses => accepted(case, inner, OptimizerChooses),
    hint_inner_broadcast_hash_first => accepted(case, inner, BroadcastHashFirst),
    hint_inner_broadcast_hash_second => accepted(case, inner, BroadcastHashSecond),
    hint_inner_repartition_hash_first => accepted(case, inner, RepartitionHashFirst),
    hint_inner_repartition_hash_second => accepted(case, inner, RepartitionHashSecond),
    hint_inner_repartition_sort_merge => accepted(case, inner, RepartitionSortMerge),
    hint_left_optimizer_chooses => accepted(case, left, OptimizerChooses),
    hint_left_broadcast_hash_first => refused(case, left, BroadcastHashFirst),
    hint_left_broadcast_hash_second => accepted(case, left, BroadcastHashSecond),
    hint_left_repartition_hash_first => accepted(case, left, RepartitionHashFirst),
    hint_left_repartition_hash_second => accepted(case, left, RepartitionHashSecond),
    hint_left_repartition_sort_merge => accepted(case, left, RepartitionSortMerge),
    hint_right_optimizer_chooses => accepted(case, right, OptimizerChooses),
    hint_right_broadcast_hash_first => accepted(case, right, BroadcastHashFirst),
    hint_right_broadcast_hash_second => refused(case, right, BroadcastHashSecond),
    hint_right_repartition_hash_first => accepted(case, right, RepartitionHashFirst),
    hint_right_repartition_hash_second => accepted(case, right, RepartitionHashSecond),
    hint_right_repartition_sort_merge => accepted(case, right, RepartitionSortMerge),
    hint_full_optimizer_chooses => accepted(case, full, OptimizerChooses),
    hint_full_broadcast_hash_first => refused(case, full, BroadcastHashFirst),
    hint_full_broadcast_hash_second => refused(case, full, BroadcastHashSecond),
    hint_full_repartition_hash_first => accepted(case, full, RepartitionHashFirst),
    hint_full_repartition_hash_second => accepted(case, full, RepartitionHashSecond),
    hint_full_repartition_sort_merge => accepted(case, full, RepartitionSortMerge),
    join_composite_key_projected => case.check_on_both(|a: DataSet<Sale>, b: DataSet<(i32, String, f64)>| {
        a.join(&b).where_(|x| (x.0, x.1)).equal_to(|x| (x.1, x.0)).select(|(l, r)| (l.0, l.2, r.2))
    }),
    join_nested_key => case.check_on_both(|a: DataSet<Nested>, b: DataSet<Entry>| {
        a.join(&b).where_(|x| x.0.1).equal_to(|x| x.0)
    }),
    join_key_selector_flat => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        let pairs = a.join(&b).where_(|x| x.0.apply(|n| n + 1)).equal_to(|x| x.0);
        pairs.flat_map_into(|(l, r), out| (0..l.0).for_each(|_| out.collect(format!("{}{}", l.1, r.1))))
    }),
    join_key_types_differ => {
        let query = |env: &Environment| case.input::<Sale>(env, "a").join(&case.input::<Entry>(env, "b")).where_(|x| x.2);
        case.check_differs("Key types", |env| query(env).equal_to(|x| x.0).select(|(l, _)| l.2), &[0_i64; 0]);
        case.check_differs("Key types", |env| query(env).equal_to(|x| x.0 + 1).select(|(l, _)| l.2), &[5_i64, 5]);
    },
    full_outer_empty_side => accepted(case, full, OptimizerChooses),
}

type Labelled = DataSet<(i32, String, String)>;
type Join = fn(DataSet<Entry>, DataSet<Entry>, JoinHint) -> Labelled;

#[track_caller]
fn accepted(case: &Case, join: Join, hint: JoinHint) {
    case.check_on_both(|a, b| join(a, b, hint));
}

#[track_caller]
fn refused(case: &Case, join: Join, hint: JoinHint) {
    let query = |env: &Environment| join(case.input(env, "a"), case.input(env, "b"), hint);
    case.check_fails(query, ErrorKind::Plan, &[&format!("cannot take {hint:?}"), "RepartitionSortMerge"]);
}

fn inner(a: DataSet<Entry>, b: DataSet<Entry>, hint: JoinHint) -> Labelled {
    a.join(&b).hint(hint).where_(|x| x.0).equal_to(|x| x.0).map(|(l, r)| label(Some(l), Some(r)))
}

fn left(a: DataSet<Entry>, b: DataSet<Entry>, hint: JoinHint) -> Labelled {
    a.left_outer_join(&b).hint(hint).where_(|x| x.0).equal_to(|x| x.0).map(|(l, r)| label(Some(l), r))
}

fn right(a: DataSet<Entry>, b: DataSet<Entry>, hint: JoinHint) -> Labelled {
    a.right_outer_join(&b).hint(hint).where_(|x| x.0).equal_to(|x| x.0).map(|(l, r)| label(l, Some(r)))
}

fn full(a: DataSet<Entry>, b: DataSet<Entry>, hint: JoinHint) -> Labelled {
    a.full_outer_join(&b).hint(hint).where_(|x| x.0).equal_to(|x| x.0).map(|(l, r)| label(l, r))
}

fn label(left: Option<Entry>, right: Option<Entry>) -> (i32, String, String) {
    let text = |side: Option<Entry>| side.map_or("-".into(), |x| x.1);
    (left.as_ref().or(right.as_ref()).unwrap().0, text(left), text(right))
}
