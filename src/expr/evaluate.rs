//! Evaluates expressions over a chunk, each distinct node once.
//!
//! Whatever can fail or calls a closure must not see the rows that a condition before it has settled. So the evaluator
//! keeps a stack of frames, each with fewer rows than the one below it, and computes in the top one.

use std::rc::Rc;

use arrow::buffer::BooleanBuffer;
use hashbrown::HashMap;

use super::lambda::first_items;
use super::node::{Function, Op};
use super::operation::{Value, apply};
use super::{Expr, Scalar};
use crate::data::{Chunk, Column, PoolVec, Rows, null_array, values};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::bits::{count_set, set_rows};
use crate::kernels::combine::concat;
use crate::kernels::gather::flatten;
use crate::kernels::logic::rows_with;

/// A node that several guarded parts share is computed for each of them, and nesting such parts can double the work with
/// every level.
const MOST_REPEATED_STEPS: usize = 1_000_000;

/// One column for each expression, over the rows in play.
pub fn evaluate(exprs: &[Expr], chunk: &Chunk) -> Result<Vec<Column>> {
    if chunk.is_empty() {
        return Ok(exprs.iter().map(|expr| null_array(expr.ty(), 0).into()).collect());
    }
    if let Some(indices) = exprs.iter().map(Expr::as_column).collect::<Option<Vec<_>>>() {
        return Ok(chunk.project(&indices).columns().collect());
    }
    let mut evaluator = Evaluator::new(exprs, chunk.clone());
    exprs.iter().map(|expr| Ok(evaluator.value(expr)?.column.clone())).collect()
}

pub(super) struct Evaluator<'a> {
    /// How often each node is asked for.
    uses: HashMap<&'a Expr, usize>,
    top: Frame<'a>,
    /// Each with the rows of it that the frame above holds.
    below: Vec<(Frame<'a>, Rows)>,
    steps_left: usize,
}

struct Frame<'a> {
    chunk: Chunk,
    /// Values with the uses that they have left. One is dropped at its last, so its buffer is reused while in cache.
    shared: HashMap<&'a Expr, (Rc<Value>, usize)>,
    calls: HashMap<Call<'a>, Vec<Column>>,
}

type Call<'a> = (&'a Function, &'a [Expr]);

impl<'a> Frame<'a> {
    fn new(chunk: Chunk) -> Self {
        Self { chunk, shared: HashMap::new(), calls: HashMap::new() }
    }

    fn reuse(&mut self, expr: &'a Expr) -> Option<Rc<Value>> {
        let (value, uses_left) = self.shared.get_mut(expr)?;
        *uses_left -= 1;
        if *uses_left > 0 { Some(value.clone()) } else { self.shared.remove(expr).map(|(value, _)| value) }
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(exprs: &'a [Expr], chunk: Chunk) -> Self {
        let (mut uses, mut pending) = (HashMap::new(), Vec::from_iter(exprs));
        while let Some(expr) = pending.pop() {
            let count = uses.entry(expr).or_insert(0);
            *count += 1;
            if *count == 1 {
                pending.extend(expr.args());
            }
        }
        Self { steps_left: uses.len() + MOST_REPEATED_STEPS, uses, top: Frame::new(chunk), below: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.top.chunk.len()
    }

    pub fn into_chunk(self) -> Chunk {
        self.top.chunk
    }

    /// Goes on with only these rows.
    pub fn narrow(&mut self, rows: Rows) {
        let narrowed = Frame::new(self.top.chunk.clone().select(rows.clone()));
        self.below.push((std::mem::replace(&mut self.top, narrowed), rows));
    }

    pub fn value(&mut self, expr: &'a Expr) -> Result<Rc<Value>> {
        let uses = self.uses[expr];
        if uses == 1 {
            return crate::stack::grow(|| self.compute(expr)).map(Value::new);
        }
        if let Some(value) = self.top.reuse(expr) {
            return Ok(value);
        }
        let value = Value::new(match self.reuse_from_below(expr) {
            Some(column) => column,
            None => crate::stack::grow(|| self.compute(expr))?,
        });
        self.top.shared.insert(expr, (value.clone(), uses - 1));
        Ok(value)
    }

    fn reuse_from_below(&mut self, expr: &'a Expr) -> Option<Column> {
        if expr.args().is_empty() {
            return None;
        }
        let mut frames = self.below.iter_mut().enumerate().rev();
        let (level, value) = frames.find_map(|(level, (frame, _))| Some((level, frame.reuse(expr)?)))?;
        Some(self.rows_in_top(value.column.clone(), level))
    }

    /// A column of the frame at `level`, narrowed to the rows of the top one.
    fn rows_in_top(&self, column: Column, level: usize) -> Column {
        self.below[level..].iter().fold(column, |column, (_, rows)| column.select(rows))
    }

    fn compute(&mut self, expr: &'a Expr) -> Result<Column> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or_else(too_much_repetition)?;
        match (expr.op(), expr.args()) {
            (Op::Column { index, .. }, _) => Ok(self.top.chunk.column(*index)),
            (Op::Literal { array, .. }, _) => Ok(Column::Constant { value: array.0.clone(), len: self.len() }),
            (Op::Call { function, output }, args) => self.call((function, args), *output),
            (op @ (Op::And | Op::Or), [left, right]) if right.can_fail() => {
                let left = self.value(left)?;
                let unsettled = !&rows_with(left.operand(), *op == Op::Or, self.len());
                if count_set(&unsettled) == 0 {
                    return Ok(left.column.clone());
                }
                apply(expr, &[left, self.value_where(right, &unsettled)?])
            }
            (Op::If, [condition, if_true, otherwise]) => {
                let condition = self.value(condition)?;
                let holds = rows_with(condition.operand(), true, self.len());
                match count_set(&holds) {
                    0 => Ok(self.value(otherwise)?.column.clone()),
                    count if count == self.len() => Ok(self.value(if_true)?.column.clone()),
                    _ => {
                        let (if_true, otherwise) =
                            (self.value_where(if_true, &holds)?, self.value_where(otherwise, &!&holds)?);
                        apply(expr, &[condition, if_true, otherwise])
                    }
                }
            }
            (Op::Lenient, condition) => match evaluate(condition, &self.top.chunk) {
                Ok(mut outcome) => Ok(outcome.remove(0)),
                Err(_) => Ok(Column::Constant { value: Scalar::Bool(true).to_array(expr.ty()), len: self.len() }),
            },
            (Op::OrOnFailure, [value, fallback]) => or_on_failure(value, fallback, &self.top.chunk),
            (Op::UnwrapOr, [value, fallback]) => {
                let value = self.value(value)?;
                let Some(valid) = value.column.validity() else { return Ok(value.column.clone()) };
                apply(expr, &[value, self.value_where(fallback, &!valid.inner())?])
            }
            (Op::PerRow, [value, owners]) => {
                let (firsts, positions) = first_items(values(self.value(owners)?.flat()));
                Ok(self.value_in(value, firsts.into_scalars())?.select(&positions.into_scalars()))
            }
            (_, args) => apply(expr, &self.values(args)?),
        }
    }

    fn values(&mut self, exprs: &'a [Expr]) -> Result<Vec<Rc<Value>>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Evaluates as if for the wanted rows alone, of which there is at least one. The others get arbitrary values.
    fn value_where(&mut self, expr: &'a Expr, wanted: &BooleanBuffer) -> Result<Rc<Value>> {
        if !expr.can_fail() || count_set(wanted) == self.len() {
            return self.value(expr);
        }
        let rows = set_rows(wanted);
        let mut positions = PoolVec::filled(0, self.len());
        (0..).zip(&rows).for_each(|(position, &row)| positions[row as usize] = position);
        Ok(Value::new(self.value_in(expr, rows)?.select(&positions.into_scalars())))
    }

    /// Evaluates for these rows alone.
    fn value_in(&mut self, expr: &'a Expr, rows: Rows) -> Result<Column> {
        self.narrow(rows);
        let value = self.value(expr)?;
        (self.top, _) = self.below.pop().expect("narrowing pushed a frame");
        Ok(value.column.clone())
    }

    fn call(&mut self, call: Call<'a>, output: usize) -> Result<Column> {
        if let Some(outputs) = self.top.calls.get(&call) {
            return Ok(outputs[output].clone());
        }
        if let Some(level) = self.below.iter().rposition(|(frame, _)| frame.calls.contains_key(&call)) {
            return Ok(self.rows_in_top(self.below[level].0.calls[&call][output].clone(), level));
        }
        let (function, args) = call;
        let arguments: Vec<_> = self.values(args)?.iter().map(|value| value.flat().clone()).collect();
        let outputs = function.0.call(&arguments, self.len())?.into_iter().map(Column::Flat).collect();
        Ok(self.top.calls.entry(call).or_insert(outputs)[output].clone())
    }
}

/// Halves the rows until those that fail are alone.
fn or_on_failure(value: &Expr, fallback: &Expr, rows: &Chunk) -> Result<Column> {
    let column_of = |expr| Ok(evaluate(std::slice::from_ref(expr), rows)?.remove(0));
    column_of(value).or_else(|_: Error| {
        if rows.len() == 1 {
            return column_of(fallback);
        }
        let halves =
            rows.batches(rows.len().div_ceil(2)).map(|half| Ok(flatten(&or_on_failure(value, fallback, &half)?)));
        concat(&halves.collect::<Result<Vec<_>>>()?).map(Column::Flat)
    })
}

fn too_much_repetition() -> Error {
    let message = format!("nested `when`, `&` and `|` repeat over {MOST_REPEATED_STEPS} operations for one batch");
    Error::new(ErrorKind::Limit, message).with_help("compute the parts that they share in an earlier `select`")
}
