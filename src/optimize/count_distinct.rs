//! Counts different values, and finds the most common one, by grouping twice, which spreads the work over all threads however few the groups are.
//!
//! That serves one column. So a summary of the whole set, which one thread would do, is first split by column.

use crate::expr::aggregate::Split;
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::mode::Mode;
use crate::expr::{Aggregate, Expr};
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
    let is_counted = |aggregate: &&Aggregate| counted_by(aggregate) == Some(counted);
    let split = Split::of(&Vec::from_iter(aggregates.iter().filter(|each| !is_counted(each)).cloned()))?;
    let is_mode = |aggregate: &Aggregate| aggregate.function.is::<Mode>();
    let inner = split.parts.iter().cloned().chain(aggregates.iter().any(is_mode).then(Aggregate::count_of_rows));
    let input = &plan.inputs[0];
    let partitions = if keys.is_empty() { input.partitions } else { plan.partitions };
    let pairs = input.aggregate(keys.iter().chain([counted]).cloned().collect(), inner.collect(), partitions);

    let values = pairs.column(keys.len());
    let of_values = aggregates.iter().filter(is_counted).map(|aggregate| match is_mode(aggregate) {
        true => Mode::of_counted(&values, &pairs.column(pairs.width() - 1)),
        false => Aggregate { function: Count.into(), argument: Some(values.clone()) },
    });
    let outer = split.merging(pairs.columns().skip(keys.len() + 1)).into_iter().chain(of_values).collect();
    let own_keys = pairs.columns().take(keys.len()).collect();
    let merged = pairs.made_at(plan.origin()).aggregate(own_keys, outer, plan.partitions).in_place_of(plan);

    let columns = Vec::from_iter(merged.columns());
    let (parts, of_values) = columns[keys.len()..].split_at(split.parts.len());
    let (mut others, mut of_values) = (split.results(parts).into_iter(), of_values.iter());
    let results = aggregates.iter().filter_map(|aggregate| match is_counted(&aggregate) {
        true => of_values.next().map(|own| if is_mode(aggregate) { own.unbundle().remove(1) } else { own.clone() }),
        false => others.next(),
    });
    let results = Vec::from_iter(columns[..keys.len()].iter().cloned().chain(results));
    Some(match results == columns {
        true => plan.with_op(merged.op.clone()).with_inputs(merged.inputs.clone()),
        false => merged.project(results, plan.fields.clone()).made_at(plan.origin()),
    })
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
