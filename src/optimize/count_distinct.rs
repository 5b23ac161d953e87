//! Counts different values, and finds the most common one, by grouping twice, which spreads the work over all threads however few the groups are.
//!
//! That serves one column. So a summary of the whole set, which one thread would do, is first split by column.

use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::mode::Mode;
use crate::expr::aggregate::sum::Sum;
use crate::expr::{Aggregate, AggregateFunction, Expr};
use crate::operators::join::JoinKind;
use crate::plan::{JoinOp, Op, Plan};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    grouped_twice(&plan).or_else(|| split(&plan)).unwrap_or(plan)
}

fn counted_by(aggregate: &Aggregate) -> Option<&Expr> {
    aggregate.argument.as_ref().filter(|_| aggregate.function.is::<CountDistinct>() || aggregate.function.is::<Mode>())
}

/// `None` unless the other aggregates can be made of their results for the groups by the counted column too.
fn grouped_twice(plan: &Plan) -> Option<Plan> {
    let Op::Aggregate { keys, aggregates } = &plan.op else { return None };
    let counted = aggregates.iter().find_map(counted_by)?;
    let (mut inner, mut outer) = (Vec::new(), Vec::new());
    for aggregate in aggregates {
        let argument = aggregate.argument.as_ref();
        if counted_by(aggregate) == Some(counted) {
            let is_mode = aggregate.function.is::<Mode>();
            inner.extend(is_mode.then(Aggregate::count_of_rows));
            outer.push(if is_mode { (Mode.into(), keys.len() + inner.len()) } else { (Count.into(), keys.len()) });
            continue;
        }
        // A part of a sum of wide integers may overflow where the whole does not.
        if aggregate.function.is::<Sum>() && argument?.ty().is_integer() && argument?.ty().width() == 8 {
            return None;
        }
        let function = aggregate.function.merged_by()?;
        inner.push(aggregate.clone());
        outer.push((function, keys.len() + inner.len()));
    }
    let input = &plan.inputs[0];
    let partitions = if keys.is_empty() { input.partitions } else { plan.partitions };
    let pairs = input.aggregate(keys.iter().chain([counted]).cloned().collect(), inner, partitions);
    let outer = outer.into_iter().map(|(function, column): (AggregateFunction, _)| match function.is::<Mode>() {
        true => Mode::of_counted(&pairs.column(keys.len()), &pairs.column(column)),
        false => Aggregate { function, argument: Some(pairs.column(column)) },
    });
    let (keys, outer) = (Vec::from_iter(pairs.columns().take(keys.len())), outer.collect());
    let pairs = pairs.made_at(plan.origin());
    if !aggregates.iter().any(|aggregate| aggregate.function.is::<Mode>()) {
        return Some(plan.with_op(Op::Aggregate { keys, aggregates: outer }).with_inputs(vec![pairs]));
    }
    let is_mode = |column: usize| column.checked_sub(keys.len()).is_some_and(|at| aggregates[at].function.is::<Mode>());
    let picked = pairs.aggregate(keys.clone(), outer, plan.partitions).in_place_of(plan);
    let results =
        picked.columns().enumerate().map(|(at, own)| if is_mode(at) { own.unbundle().remove(1) } else { own });
    Some(picked.project(results.collect(), plan.fields.clone()).made_at(plan.origin()))
}

/// A summary for each counted column and one for the other aggregates, side by side. All have one row, or all none.
fn split(plan: &Plan) -> Option<Plan> {
    let Op::Aggregate { keys, aggregates } = &plan.op else { return None };
    if !keys.is_empty() || !aggregates.iter().any(|aggregate| counted_by(aggregate).is_some()) {
        return None;
    }
    // The parts share the arguments, so that a closure among them is called once.
    let (arguments, over_arguments) = Aggregate::over_columns(Vec::new(), aggregates);
    let mut parts: Vec<(Option<&Expr>, Vec<_>)> = Vec::new();
    for (aggregate, member) in aggregates.iter().zip(over_arguments.into_iter().enumerate()) {
        match parts.iter_mut().find(|(counted, _)| *counted == counted_by(aggregate)) {
            Some((_, members)) => members.push(member),
            None => parts.push((counted_by(aggregate), vec![member])),
        }
    }
    let input = plan.inputs[0].select(arguments);

    let mut columns = vec![0; aggregates.len()];
    let members = parts.iter().flat_map(|(_, members)| members);
    members.enumerate().for_each(|(column, (position, _))| columns[*position] = column);
    let summaries = parts.into_iter().map(|(_, members)| {
        let summary = input.aggregate(Vec::new(), members.into_iter().map(|(_, aggregate)| aggregate).collect(), 1);
        grouped_twice(&summary).unwrap_or(summary)
    });
    let all = summaries.reduce(|left, right| JoinOp::new(JoinKind::Inner).over(left, right, 1))?;
    let results = columns.into_iter().map(|column| all.column(column)).collect();
    Some(all.project(results, plan.fields.clone()).in_place_of(plan))
}
