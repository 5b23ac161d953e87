//! Answers a count, a minimum or a maximum of a whole table from what its files say of themselves.

use super::Statistics;
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::min_max::{Max, Min};
use crate::expr::{Aggregate, Expr, Scalar};
use crate::plan::{Op, Plan};

pub(super) fn rewrite(plan: &Plan, statistics: &mut Statistics) -> Plan {
    let plan = plan.map_inputs(|input| rewrite(input, statistics));
    as_constants(&plan, statistics).unwrap_or(plan)
}

fn as_constants(plan: &Plan, statistics: &mut Statistics) -> Option<Plan> {
    let Op::Aggregate { keys, aggregates } = &plan.op else { return None };
    let scan = &plan.inputs[0];
    let Op::Scan { table, leaves } = &scan.op else { return None };
    let is_known =
        |Aggregate { function, .. }: &Aggregate| function.is::<Count>() || function.is::<Min>() || function.is::<Max>();
    // An operator with a name is expected to show its true rows.
    let is_plain = plan.notes.are_empty() && scan.notes.are_empty();
    (keys.is_empty() && is_plain && aggregates.iter().all(is_known)).then_some(())?;

    let rows = statistics.exact_rows(table)?;
    let constant = |aggregate: &Aggregate| {
        let value = match &aggregate.argument {
            None => rows.into(),
            Some(argument) => match statistics.exact_range(table, leaves[argument.as_column()?])? {
                [least, _] if aggregate.function.is::<Min>() => least,
                [_, greatest] if aggregate.function.is::<Max>() => greatest,
                _ => rows.into(),
            },
        };
        Some(Expr::literal(Scalar::Exact(value), &aggregate.ty()))
    };
    let constants = aggregates.iter().map(constant).collect::<Option<_>>()?;
    // An empty table has no summary.
    Some(scan.then_in(Op::First(1), 1).project(constants, plan.fields.clone()).made_at(plan.origin()))
}
