//! Filters a chunk by narrowing its selection.
//!
//! While most rows survive, conditions run on all rows and their bitmasks are ANDed, which vectorizes. Once few are
//! left it is cheaper to list those and gather only them for the next condition.

use arrow::buffer::BooleanBuffer;

use super::Expr;
use super::evaluate::Evaluator;
use super::operation::{Value, combine};
use crate::data::Chunk;
use crate::error::Result;
use crate::kernels::bits::{count_set, set_rows};
use crate::kernels::logic::{connect, rows_with};

/// The selection is narrowed when fewer than one row in this many is left.
const SPARSE: usize = 5;
const SPARSE_FOR_COMPUTING: usize = 2;

/// Puts plain comparisons first, among conditions that need no guard.
pub fn cheapest_first(mut conjuncts: Vec<Expr>) -> Vec<Expr> {
    for unguarded in conjuncts.split_mut(|conjunct| conjunct.can_fail() || conjunct.calls_closure()) {
        unguarded.sort_by_cached_key(|conjunct| !conjunct.only_compares());
    }
    conjuncts
}

/// The rows for which every condition is true. A condition guards those after it.
pub fn filter(conjuncts: &[Expr], chunk: Chunk) -> Result<Chunk> {
    if chunk.is_empty() {
        return Ok(chunk);
    }
    let mut evaluator = Evaluator::new(conjuncts, chunk);
    // The rows that are left, unless that is all of them, and their number.
    let mut survivors: Option<(BooleanBuffer, usize)> = None;
    for conditions in conjuncts.chunk_by(can_fuse) {
        let sparse = if conditions[0].only_compares() { SPARSE } else { SPARSE_FOR_COMPUTING };
        let should_narrow = |count: usize| conditions[0].can_fail() || count * sparse < evaluator.len();
        if let Some((mask, _)) = survivors.take_if(|(_, count)| should_narrow(*count)) {
            evaluator.narrow(set_rows(&mask));
        }
        let mut mask = rows_meeting(conditions, &mut evaluator)?;
        if let Some((earlier, _)) = &survivors {
            mask &= earlier;
        }
        let count = count_set(&mask);
        survivors = (count < mask.len()).then_some((mask, count));
        if count == 0 {
            break;
        }
    }
    let chunk = evaluator.into_chunk();
    Ok(match survivors {
        Some((mask, _)) => chunk.select(set_rows(&mask)),
        None => chunk,
    })
}

/// Tests of one column, such as the two ends of a range, can be joined on its dictionary and looked up once.
fn can_fuse(earlier: &Expr, later: &Expr) -> bool {
    let (mut first, mut is_one_column) = (None, true);
    for condition in [earlier, later] {
        condition.for_each_column(&mut |column| is_one_column &= *first.get_or_insert(column) == column);
    }
    is_one_column && !later.can_fail()
}

fn rows_meeting<'a>(conditions: &'a [Expr], evaluator: &mut Evaluator<'a>) -> Result<BooleanBuffer> {
    let mut all = evaluator.value(&conditions[0])?;
    for condition in &conditions[1..] {
        // To a filter null is as good as false, so AND may treat nulls as any other operator does.
        let both = combine(&[all, evaluator.value(condition)?], true, &|sides| Ok(connect(false, sides[0], sides[1])));
        all = Value::new(both.expect("AND cannot fail"));
    }
    Ok(rows_with(all.operand(), true, evaluator.len()))
}
