//! The variance of a sample, which is null below two values.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

use super::{Accumulator, Definition, Nulls};
use crate::data::{ColumnType, PoolVec, values};
use crate::error::Result;
use crate::expr::Expr;

#[derive(Debug, PartialEq)]
pub struct Variance;

impl Definition for Variance {
    fn name(&self) -> &'static str {
        "variance"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Float64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Box::new(Moments::default())
    }

    fn input(&self, argument: &Expr) -> Option<Expr> {
        Some(argument.cast(&ColumnType::Float64))
    }

    fn partial_columns(&self) -> Option<usize> {
        Some(3)
    }

    fn nulls(&self) -> Nulls {
        Nulls::Marked
    }
}

/// Sums are taken around a group's first value. That avoids the cancellation of a plain sum of squares, and the
/// division per row of a running mean.
#[derive(Default)]
struct Moments(PoolVec<[f64; 4]>);

impl Moments {
    /// Adds `count` values with the given mean and sum of squared deviations from it.
    #[inline]
    fn add(&mut self, group: u32, count: f64, mean: f64, squares: f64) {
        let [seen, origin, offsets, squared_offsets] = &mut self.0[group as usize];
        *origin = if *seen == 0.0 { mean } else { *origin };
        let offset = mean - *origin;
        *seen += count;
        *offsets += count * offset;
        *squared_offsets += squares + count * offset * offset;
    }

    /// One column, from each group's count, mean and sum of squared deviations.
    fn column(&self, value: impl Fn([f64; 3]) -> f64, nulls: Option<NullBuffer>) -> ArrayRef {
        let summaries = self.0.iter().map(|&[count, origin, offsets, squared_offsets]| {
            let squares = squared_offsets - offsets * offsets / count;
            value([count, origin + offsets / count, if squares < 0.0 { 0.0 } else { squares }])
        });
        PoolVec::from_exact(summaries).into_array(nulls)
    }
}

impl Accumulator for Moments {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, [0.0; 4]);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        groups.iter().zip(values(&input[0])).for_each(|(&group, &value)| self.add(group, 1.0, value, 0.0));
        Ok(())
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        let [counts, means, squares] = [0, 1, 2].map(|column| values::<f64>(&partial[column]));
        for (row, &group) in groups.iter().enumerate().filter(|&(row, _)| counts[row] > 0.0) {
            self.add(group, counts[row], means[row], squares[row]);
        }
        Ok(())
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        Ok((0..3).map(|column| self.column(|summary| summary[column], None)).collect())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let has_two_values = self.0.iter().map(|[count, ..]| *count >= 2.0).collect();
        Ok(self.column(|[count, _, squares]| squares / (count - 1.0), Some(has_two_values)))
    }
}
