//! Finds the first rows of a sort from the columns that decide it, and then reads the others for just those rows.
//!
//! The second scan is the probe side of a semi join on the rows' positions, whose runtime filter lets it skip the rest.

use super::Statistics;
use crate::data::{ColumnType, Field};
use crate::expr::{Expr, LONGEST_SKIPPING_LIST, SortExpr};
use crate::io::POSITION;
use crate::operators::join::JoinKind;
use crate::plan::{JoinOp, Op, Plan};

/// The selects and filters between the scan and the sort.
const LONGEST_CHAIN: usize = 8;

pub(super) fn rewrite(plan: &Plan, statistics: &mut Statistics) -> Plan {
    let plan = plan.map_inputs(|input| rewrite(input, statistics));
    in_two_scans(&plan, statistics).unwrap_or(plan)
}

fn in_two_scans(plan: &Plan, statistics: &mut Statistics) -> Option<Plan> {
    let Op::TopK { order, limit: limit @ ..=LONGEST_SKIPPING_LIST } = &plan.op else { return None };
    let (mut chain, mut scan) = (Vec::new(), &plan.inputs[0]);
    let mut deciding = Expr::columns_of(&plan.op.exprs());
    while let Op::Project(exprs) | Op::Filter(exprs) = &scan.op {
        let read = match scan.op {
            Op::Project(_) => Vec::from_iter(deciding.iter().map(|&column| exprs[column].clone())),
            _ => deciding.iter().map(|&column| scan.column(column)).chain(exprs.iter().cloned()).collect(),
        };
        chain.push(scan);
        (deciding, scan) = (Expr::columns_of(&read), &scan.inputs[0]);
        (chain.len() <= LONGEST_CHAIN).then_some(())?;
    }
    let Op::Scan { table, leaves } = &scan.op else { return None };
    // Selects and keys are computed twice.
    let can_repeat = |step: &&Plan| step.notes.are_empty() && !step.op.exprs().iter().any(Expr::calls_closure);
    let all = Vec::from_iter(0..scan.width());
    let is_worth = chain.iter().chain([&plan, &scan]).all(can_repeat)
        && 2 * cost(scan, &deciding) <= cost(scan, &all)
        && statistics.fetching_pays(table, *limit);
    if !is_worth {
        return None;
    }

    let position = Field::new("position", ColumnType::UInt64, false);
    let with_position = |fields: &[Field]| [fields, std::slice::from_ref(&position)].concat();
    let last = |plan: &Plan| plan.column(plan.width() - 1);
    let leaves = [&leaves[..], &[POSITION]].concat();
    let scan = || {
        let op = Op::Scan { table: table.clone(), leaves: leaves.clone() };
        Plan::new(op, Vec::new(), with_position(&scan.fields), scan.partitions).in_place_of(scan)
    };
    let through_chain = |input: Plan, filters: bool| {
        chain.iter().rev().fold(input, |input, step| match &step.op {
            Op::Project(exprs) => {
                input.project([&exprs[..], &[last(&input)]].concat(), with_position(&step.fields)).in_place_of(step)
            }
            op if filters => input.then(op.clone()).in_place_of(step),
            _ => input,
        })
    };
    let first = through_chain(scan(), true).then_in(plan.op.clone(), 1).in_place_of(plan);
    let (all, first) = (scan(), first.pick(&[first.width() - 1]));
    let (keys, partitions) = ([vec![last(&all)], vec![last(&first)]], all.partitions);
    let fetched = through_chain(JoinOp { keys, ..JoinOp::new(JoinKind::Semi) }.over(all, first, partitions), false);
    let order = order
        .iter()
        .cloned()
        .chain([SortExpr { expr: last(&fetched), descending: false, nulls_first: false }])
        .collect();
    let sorted = fetched.then_in(Op::TopK { order, limit: *limit }, 1);
    Some(sorted.pick(&Vec::from_iter(0..plan.width())).made_at(plan.origin()))
}

/// Of reading some columns, in those of numbers.
fn cost(scan: &Plan, columns: &[usize]) -> usize {
    let of_type = |ty: &ColumnType| if matches!(ty, ColumnType::String | ColumnType::List(_)) { 3 } else { 1 };
    columns.iter().map(|&column| of_type(&scan.fields[column].ty)).sum()
}
