//! Aggregates one side of a join by its keys first, if that leaves the join far fewer rows.
//!
//! The first step sees rows that the join would have dropped, so it must not be able to fail. That rules out
//! arguments with checked arithmetic, and sums of decimals. Sums of floats would be rounded twice, or once, as the
//! estimates fall.

use super::Statistics;
use super::push_down_filters::can_move;
use crate::data::ColumnType;
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::sum::Sum;
use crate::expr::{Aggregate, Expr, Scalar};
use crate::operators::join::Side;
use crate::plan::{JoinOp, LoopDependency, Op, Plan};

const LEAST_ROWS_PER_GROUP: f64 = 4.0;
/// If the join drops more of the side than this leaves, it had better come first.
const LEAST_SURVIVING_SHARE: f64 = 0.5;

pub(super) fn rewrite(plan: &Plan, statistics: &mut Statistics) -> Plan {
    let plan = plan.map_inputs(|input| rewrite(input, statistics));
    Side::BOTH.into_iter().find_map(|side| in_two_steps(&plan, side, statistics)).unwrap_or(plan)
}

fn in_two_steps(plan: &Plan, side: Side, statistics: &mut Statistics) -> Option<Plan> {
    let (Op::Aggregate { keys, aggregates }, [joined]) = (&plan.op, &plan.inputs[..]) else { return None };
    let Op::Join(join) = &joined.op else { return None };
    let is_plain = join.kind.yields_pairs() && join.condition.is_empty() && plan.varies == LoopDependency::Never;
    if !is_plain || join.as_of.is_some() || keys.is_empty() || aggregates.is_empty() {
        return None;
    }
    let (input, columns) = (&joined.inputs[side as usize], joined.pair_columns(side));
    let own = |expr: &Expr| expr.substitute(&|column| input.column(column - columns.start));
    let is_own = |expr: &Expr| can_move(expr) && expr.reads_only(&|column| columns.contains(&column));
    let firsts = aggregates.iter().map(|each| first_step(each).filter(|first| first.argument.iter().all(is_own)));
    let firsts: Vec<_> = firsts.collect::<Option<_>>()?;

    let mut kept = Expr::columns_of(&join.keys[side as usize]);
    let grouped = Expr::columns_of(keys).into_iter().filter(|column| columns.contains(column));
    kept.extend(
        grouped.map(|column| column - columns.start).filter(|column| !kept.contains(column)).collect::<Vec<_>>(),
    );
    let first_keys: Vec<_> = kept.iter().map(|&column| input.column(column)).collect();
    let rows = statistics.rows(input);
    // A float key would lose the sign of a zero.
    let is_worth = !first_keys.iter().any(|key| key.ty().is_float())
        && rows >= LEAST_ROWS_PER_GROUP * statistics.groups(input, &first_keys)
        && statistics.rows(joined) >= LEAST_SURVIVING_SHARE * rows;
    if !is_worth {
        return None;
    }

    // A count of rows comes last. It is null just where the join pads this side.
    let count = Aggregate::count_of_rows();
    let partials = firsts.iter().map(|first| first.map_exprs(&own)).chain([count]).collect();
    let partial = input.aggregate(first_keys, partials, plan.partitions);
    let among_kept = |column: usize| kept.iter().take_while(|&&own| own != column).count();
    let rejoined = rejoin(joined, join, side, &partial, &among_kept);
    let (first, other_first) = (rejoined.pair_columns(side).start, rejoined.pair_columns(side.other()).start);
    let moved = |column: usize| match columns.contains(&column) {
        true => rejoined.column(first + among_kept(column - columns.start)),
        false => rejoined.column(other_first + column - joined.pair_columns(side.other()).start),
    };
    let is_padding = join.kind.pads(side).then(|| rejoined.column(first + partial.width() - 1).is_null());
    let seconds = firsts.iter().enumerate().map(|(number, step)| {
        second_step(step, rejoined.column(first + kept.len() + number), is_padding.as_ref(), joined)
    });
    let keys = keys.iter().map(|key| key.substitute(&moved)).collect();
    let whole = rejoined.aggregate(keys, seconds.collect(), plan.partitions).in_place_of(plan);
    let results = whole.columns().zip(&*plan.fields).map(|(column, field)| column.cast(&field.ty));
    Some(whole.project(results.collect(), plan.fields.clone()))
}

/// `joined` with `partial` on one side, whose columns `position` finds.
fn rejoin(joined: &Plan, join: &JoinOp, side: Side, partial: &Plan, position: &dyn Fn(usize) -> usize) -> Plan {
    let (mut join, mut inputs) = (join.clone(), [joined.inputs[0].clone(), joined.inputs[1].clone()]);
    for key in &mut join.keys[side as usize] {
        *key = key.substitute(&|column| partial.column(position(column)));
    }
    inputs[side as usize] = partial.clone();
    let [left, right] = inputs;
    join.over(left, right, joined.partitions).in_place_of(joined)
}

fn first_step(aggregate: &Aggregate) -> Option<Aggregate> {
    aggregate.function.merged_by()?;
    match aggregate.argument.as_ref().map(Expr::ty).filter(|_| aggregate.function.is::<Sum>()) {
        // A part of a sum may overflow 64 bits though the whole does not.
        Some(ColumnType::Int64 | ColumnType::UInt64) => {
            Some(aggregate.map_exprs(&|argument| argument.cast(&ColumnType::Decimal(0))))
        }
        Some(ty) if !ty.is_integer() => None,
        _ => Some(aggregate.clone()),
    }
}

/// `first` is over the columns of `joined`, and `partial` is its result.
fn second_step(first: &Aggregate, partial: Expr, is_padding: Option<&Expr>, joined: &Plan) -> Aggregate {
    let is_count = first.function.is::<Count>();
    let null = |column: usize| Expr::literal(Scalar::Null, &joined.fields[column].ty);
    let of_padding = first.argument.as_ref().map_or_else(|| Expr::boolean(true), |argument| argument.substitute(&null));
    let of_padding = if is_count { of_padding.is_null().not() } else { of_padding }.cast(partial.ty());
    let argument =
        is_padding.map_or_else(|| partial.clone(), |it| it.if_else(of_padding.simplified(), partial.clone()));
    let function = first.function.merged_by().expect("it has a first step");
    Aggregate { function, argument: Some(argument) }
}
