//! Counts different values by grouping twice, which spreads the work over all threads however few the groups are.
//!
//! That serves one column. So a summary of the whole set, which one thread would do, is first split by column.

use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::count_distinct::CountDistinct;
use crate::expr::aggregate::sum::Sum;
use crate::expr::{Aggregate, Expr};
use crate::operators::join::JoinKind;
use crate::plan::{JoinOp, Op, Plan};

pub(super) fn rewrite(plan: &Plan) -> Plan {
    let plan = plan.map_inputs(rewrite);
    grouped_twice(&plan).or_else(|| split(&plan)).unwrap_or(plan)
}

fn counted_by(aggregate: &Aggregate) -> Option<&Expr> {
    aggregate.argument.as_ref().filter(|_| aggregate.function.is::<CountDistinct>())
}

/// `None` unless the other aggregates can be made of their results for the groups by the counted column too.
fn grouped_twice(plan: &Plan) -> Option<Plan> {
    let Op::Aggregate { keys, aggregates } = &plan.op else { return None };
    let counted = aggregates.iter().find_map(counted_by)?;
    let (mut inner, mut outer) = (Vec::new(), Vec::new());
    for aggregate in aggregates {
        let argument = aggregate.argument.as_ref();
        if counted_by(aggregate) == Some(counted) {
            outer.push((Count.into(), keys.len()));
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
    let outer =
        outer.into_iter().map(|(function, column)| Aggregate { function, argument: Some(pairs.column(column)) });
    let op = Op::Aggregate { keys: pairs.columns().take(keys.len()).collect(), aggregates: outer.collect() };
    Some(plan.with_op(op).with_inputs(vec![pairs.made_at(plan.origin())]))
}

/// A summary for each counted column and one for the other aggregates, side by side. All have one row, or all none.
fn split(plan: &Plan) -> Option<Plan> {
    let Op::Aggregate { keys, aggregates } = &plan.op else { return None };
    if !keys.is_empty() || !aggregates.iter().any(|aggregate| counted_by(aggregate).is_some()) {
        return None;
    }
    // The parts share the arguments, so that a closure among them is called once.
    let mut arguments = Vec::new();
    let mut parts: Vec<(Option<&Expr>, Vec<_>)> = Vec::new();
    for (position, aggregate) in aggregates.iter().enumerate() {
        let argument = aggregate.argument.as_ref().map(|argument| {
            let column = arguments.iter().position(|known| known == argument).unwrap_or_else(|| {
                arguments.push(argument.clone());
                arguments.len() - 1
            });
            Expr::column(column, &argument.field())
        });
        let member = (position, Aggregate { argument, ..aggregate.clone() });
        match parts.iter_mut().find(|(counted, _)| *counted == counted_by(aggregate)) {
            Some((_, members)) => members.push(member),
            None => parts.push((counted_by(aggregate), vec![member])),
        }
    }
    let fields: Vec<_> = arguments.iter().map(Expr::field).collect();
    let input = plan.inputs[0].project(arguments, fields);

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
