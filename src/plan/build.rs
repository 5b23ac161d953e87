//! Puts an operator on top of a plan, and works out the columns and partitions of its result.

use std::sync::Arc;

use super::{Grouping, Op, Plan};
use crate::data::{ColumnType, Field};
use crate::expr::{Aggregate, Expr, WindowCall};
use crate::operators::group::Reducer;
use crate::operators::row_id::RowId;

impl Plan {
    /// For an operator that keeps its input's columns and partitions.
    pub fn then(&self, op: Op) -> Self {
        self.then_in(op, self.partitions)
    }

    /// For an operator that keeps its input's columns.
    pub fn then_in(&self, op: Op, partitions: usize) -> Self {
        Self::new(op, vec![self.clone()], self.fields.clone(), partitions)
    }

    /// For an operator that keeps its input's partitions.
    pub fn then_with(&self, op: Op, fields: impl Into<Arc<[Field]>>) -> Self {
        Self::new(op, vec![self.clone()], fields, self.partitions)
    }

    pub fn project(&self, exprs: Vec<Expr>, fields: impl Into<Arc<[Field]>>) -> Self {
        self.then_with(Op::Project(exprs), fields)
    }

    /// A projection whose columns are named after their expressions.
    pub fn select(&self, exprs: Vec<Expr>) -> Self {
        let fields: Vec<_> = exprs.iter().map(Expr::field).collect();
        self.project(exprs, fields)
    }

    /// Adds columns after the input's.
    pub fn append(&self, exprs: Vec<Expr>) -> Self {
        let fields: Vec<_> = self.fields.iter().cloned().chain(exprs.iter().map(Expr::field)).collect();
        self.project(self.columns().chain(exprs).collect(), fields)
    }

    /// The given columns, with no operator if those are all of them.
    pub fn pick(&self, columns: &[usize]) -> Self {
        if columns.iter().copied().eq(0..self.width()) {
            return self.clone();
        }
        let fields: Vec<_> = columns.iter().map(|&column| self.fields[column].clone()).collect();
        self.project(columns.iter().map(|&column| self.column(column)).collect(), fields)
    }

    pub fn filter(&self, conjuncts: Vec<Expr>) -> Self {
        if conjuncts.is_empty() { self.clone() } else { self.then(Op::Filter(conjuncts)) }
    }

    pub fn union(&self, other: &Self) -> Self {
        let fields = self.fields.iter().zip(&*other.fields);
        let fields: Vec<_> = fields.map(|(a, b)| Field { nullable: a.nullable || b.nullable, ..a.clone() }).collect();
        Self::new(Op::Union, vec![self.clone(), other.clone()], fields, self.partitions.max(other.partitions))
    }

    pub fn aggregate(&self, keys: Vec<Expr>, aggregates: Vec<Aggregate>, partitions: usize) -> Self {
        let fields: Vec<_> = keys.iter().map(Expr::field).chain(aggregates.iter().map(Aggregate::field)).collect();
        let partitions = if keys.is_empty() { 1 } else { partitions };
        Self::new(Op::Aggregate { keys, aggregates }, vec![self.clone()], fields, partitions)
    }

    pub fn window(&self, grouping: Grouping, calls: Vec<WindowCall>, partitions: usize) -> Self {
        let fields: Vec<_> = self.fields.iter().cloned().chain(calls.iter().map(WindowCall::field)).collect();
        Self::new(Op::Window { grouping, calls }, vec![self.clone()], fields, partitions)
    }

    pub fn reduce(&self, keys: Vec<Expr>, reducer: Reducer, partitions: usize) -> Self {
        let fields: Vec<_> = keys.iter().map(Expr::field).chain(self.fields.iter().cloned()).collect();
        Self::new(Op::Reduce { keys, reducer }, vec![self.clone()], fields, partitions)
    }

    /// Puts an `i64` in front of each row.
    pub fn with_row_ids(&self, kind: RowId) -> Self {
        let fields = [&[Field::new("row_id", ColumnType::Int64, false)], &*self.fields].concat();
        Self::new(Op::RowId(kind), vec![self.clone()], fields, self.partitions)
    }
}
