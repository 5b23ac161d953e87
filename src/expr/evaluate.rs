//! Evaluates expressions over a chunk, each distinct node once.
//!
//! Whatever can fail or calls a closure must not see the rows that a condition before it has settled. So the evaluator
//! keeps a stack of frames, each with fewer rows than the one below it, and computes in the top one.

use std::rc::Rc;

use hashbrown::HashMap;

use super::Expr;
use super::node::{Function, Op};
use super::operation::{Value, apply};
use crate::data::{Chunk, Column, PoolVec, Rows, null_array};
use crate::error::Result;
use crate::kernels::bits::{count_set, set_rows};
use crate::kernels::logic::rows_with;

/// One column for each expression, over the rows in play.
pub fn evaluate(exprs: &[Expr], chunk: &Chunk) -> Result<Vec<Column>> {
    if chunk.is_empty() {
        return Ok(exprs.iter().map(|expr| null_array(expr.ty(), 0).into()).collect());
    }
    if let Some(indices) = exprs.iter().map(Expr::as_column).collect::<Option<Vec<_>>>() {
        return Ok(indices.into_iter().map(|index| chunk.column(index)).collect());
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
}

struct Frame<'a> {
    chunk: Chunk,
    /// Values with the uses that they have left. One is dropped at its last, so its buffer is reused while in cache.
    shared: HashMap<&'a Expr, (Rc<Value>, usize)>,
    calls: HashMap<Call<'a>, Vec<Column>>,
}

type Call<'a> = (&'a Function, &'a [Expr]);

impl Frame<'_> {
    fn new(chunk: Chunk) -> Self {
        Self { chunk, shared: HashMap::new(), calls: HashMap::new() }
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
        Self { uses, top: Frame::new(chunk), below: Vec::new() }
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
        if let Some((value, uses_left)) = self.top.shared.get_mut(expr) {
            let value = value.clone();
            *uses_left -= 1;
            if *uses_left == 0 {
                self.top.shared.remove(expr);
            }
            return Ok(value);
        }
        let value = Value::new(crate::stack::grow(|| self.compute(expr))?);
        if let uses @ 2.. = self.uses[expr] {
            self.top.shared.insert(expr, (value.clone(), uses - 1));
        }
        Ok(value)
    }

    fn compute(&mut self, expr: &'a Expr) -> Result<Column> {
        match (expr.op(), expr.args()) {
            (Op::Column { index, .. }, _) => Ok(self.top.chunk.column(*index)),
            (Op::Literal { array, .. }, _) => Ok(Column::Constant { value: array.0.clone(), len: self.len() }),
            (Op::Call { function, output }, args) => self.call((function, args), *output),
            (op @ (Op::And | Op::Or), [left, right]) if right.can_fail() => {
                let left = self.value(left)?;
                let unsettled = !&rows_with(left.operand(), *op == Op::Or, self.len());
                let right = match count_set(&unsettled) {
                    0 => return Ok(left.column.clone()),
                    count if count == self.len() => self.value(right)?,
                    _ => self.value_at_rows(right, set_rows(&unsettled))?,
                };
                apply(expr, &[left, right])
            }
            (_, args) => apply(expr, &self.values(args)?),
        }
    }

    fn values(&mut self, exprs: &'a [Expr]) -> Result<Vec<Rc<Value>>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// Evaluates for the given rows alone. The other rows get arbitrary values.
    fn value_at_rows(&mut self, expr: &'a Expr, rows: Rows) -> Result<Rc<Value>> {
        self.narrow(rows);
        let value = self.value(expr)?;
        let (frame, rows) = self.below.pop().expect("narrowing pushed a frame");
        self.top = frame;
        let mut positions = PoolVec::filled(0, self.len());
        (0..).zip(&rows).for_each(|(position, &row)| positions[row as usize] = position);
        Ok(Value::new(value.column.select(&positions.into_scalars())))
    }

    fn call(&mut self, call: Call<'a>, output: usize) -> Result<Column> {
        if let Some(outputs) = self.top.calls.get(&call) {
            return Ok(outputs[output].clone());
        }
        if let Some(level) = self.below.iter().rposition(|(frame, _)| frame.calls.contains_key(&call)) {
            let column = self.below[level].0.calls[&call][output].clone();
            return Ok(self.below[level..].iter().fold(column, |column, (_, rows)| column.select(rows)));
        }
        let (function, args) = call;
        let arguments: Vec<_> = self.values(args)?.iter().map(|value| value.flat().clone()).collect();
        let outputs = function.0.call(&arguments, self.len())?.into_iter().map(Column::Flat).collect();
        Ok(self.top.calls.entry(call).or_insert(outputs)[output].clone())
    }
}
