//! Catches a rule that has lost track of columns. Debug builds run this after each rule.

use hashbrown::HashSet;

use crate::data::Field;
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::operators::join::Side;
use crate::plan::{Op, Plan, Query};

/// `before` are the outputs that the rule was given.
pub(super) fn check(query: &Query, before: &[Plan]) -> Result<()> {
    if let Some((plan, _)) = query.outputs.iter().zip(before).find(|(new, old)| !fits(&new.fields, &old.fields)) {
        return Err(Error::internal(format!("`{plan}` yields other columns than the program asked for")));
    }
    let mut unchecked: Vec<_> = query.shared.iter().map(|set| &set.plan).chain(&query.outputs).collect();
    let mut seen = HashSet::new();
    while let Some(plan) = unchecked.pop() {
        if !reads_its_inputs(plan) || !yields_its_fields(plan, query) {
            return Err(Error::internal(format!("the columns of `{plan}` do not fit its inputs")));
        }
        unchecked.extend(plan.inputs.iter().filter(|input| seen.insert(input.address())));
    }
    Ok(())
}

fn reads_its_inputs(plan: &Plan) -> bool {
    let reads = |expr: &Expr, fields: &[Field]| expr.is_over(fields);
    match &plan.op {
        Op::Join(join) => {
            let pair = [&*plan.inputs[0].fields, &*plan.inputs[1].fields].concat();
            Side::BOTH
                .into_iter()
                .zip(&plan.inputs)
                .all(|(side, input)| join.exprs_of(side).all(|own| reads(own, &input.fields)))
                && join.keys[0].iter().map(Expr::ty).eq(join.keys[1].iter().map(Expr::ty))
                && join.condition.iter().all(|conjunct| reads(conjunct, &pair))
        }
        Op::Window { calls, .. } => (plan.inputs[0].width()..)
            .zip(calls)
            .all(|(own, call)| call.arguments.iter().all(|argument| reads(argument, &plan.fields[..own]))),
        op => op.exprs().iter().all(|expr| reads(expr, &plan.inputs[0].fields)),
    }
}

fn yields_its_fields(plan: &Plan, query: &Query) -> bool {
    let inputs = &plan.inputs;
    match &plan.op {
        Op::Scan { leaves, .. } => leaves.len() == plan.width(),
        Op::Reuse { set, columns, .. } => columns.iter().all(|column| query.shared[*set].columns.contains(column)),
        Op::Project(exprs) => exprs.iter().map(Expr::ty).eq(plan.fields.iter().map(|field| &field.ty)),
        Op::Join(join) => fits(&join.clone().over(inputs[0].clone(), inputs[1].clone(), 1).fields, &plan.fields),
        Op::Filter(_) | Op::Union | Op::First(_) | Op::Sort { .. } | Op::TopK { .. } | Op::Partition(_) => {
            inputs.iter().all(|input| fits(&input.fields, &plan.fields))
        }
        _ => true,
    }
}

fn fits(found: &[Field], expected: &[Field]) -> bool {
    found.iter().map(|field| &field.ty).eq(expected.iter().map(|field| &field.ty))
}
