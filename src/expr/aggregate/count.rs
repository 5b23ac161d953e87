//! The number of rows, or of values that are not null.

use arrow::array::ArrayRef;

use super::sum::{Sum, add};
use super::{Accumulator, AggregateFunction, Definition};
use crate::data::{ColumnType, PoolVec, values};
use crate::error::Result;
use crate::expr::{Expr, Scalar};

#[derive(Debug, PartialEq)]
pub struct Count;

impl Definition for Count {
    fn name(&self) -> &'static str {
        "count"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Int64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Box::new(Counts::default())
    }

    fn input(&self, argument: &Expr) -> Option<Expr> {
        argument.nullable().then(|| argument.clone())
    }

    fn of_no_values(&self, result: &ColumnType) -> Expr {
        Expr::literal(Scalar::Exact(0), result)
    }

    fn allows_empty_groups(&self, _: &ColumnType) -> bool {
        true
    }

    fn merged_by(&self) -> Option<AggregateFunction> {
        Some(Sum.into())
    }
}

#[derive(Default)]
pub(super) struct Counts(PoolVec<i64>);

impl Accumulator for Counts {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn update(&mut self, groups: &[u32], _: &[ArrayRef]) -> Result<()> {
        match &mut *self.0 {
            [only] => *only += groups.len() as i64,
            counts => groups.iter().for_each(|&group| counts[group as usize] += 1),
        }
        Ok(())
    }

    fn slide(&mut self, frames: &[[u32; 2]], _: &[ArrayRef]) -> Option<()> {
        self.0 = PoolVec::from_exact(frames.iter().map(|[start, end]| i64::from(end - start)));
        Some(())
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        add::<i64, i64>(&mut self.0, groups, values(&partial[0]));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(self.0.into_array(None))
    }
}
