//! Quantiles, interpolated between the two nearest values.

use arrow::array::ArrayRef;

use super::{Accumulator, Definition};
use crate::data::{ColumnType, Field, PoolVec};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::combine::BucketOrder;
use crate::kernels::gather::flatten;
use crate::kernels::math::interpolate;
use crate::kernels::sliding::Statistic;
use crate::kernels::sort::SortColumn;
use crate::kernels::word::KeyWord;
use crate::runtime::external_sort;
use crate::runtime::{Halt, Job, SpillableBatches};

/// At a fraction from 0 to 1.
#[derive(Debug, PartialEq)]
pub struct Quantile(pub f64);

impl Definition for Quantile {
    fn name(&self) -> &'static str {
        "quantile"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Float64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Box::new(Values::new(self.0))
    }

    fn constants(&self) -> String {
        format!(", {}", self.0)
    }

    fn input(&self, argument: &Expr) -> Option<Expr> {
        Some(argument.cast(&ColumnType::Float64))
    }

    fn partial_columns(&self, _: &ColumnType) -> Option<usize> {
        None
    }

    fn statistic(&self) -> Option<Statistic> {
        Some(Statistic::Quantile(self.0))
    }
}

/// Keeps every value, so it has no partial form and runs only in the buckets.
struct Values {
    fraction: f64,
    groups: usize,
    group_of_value: PoolVec<u32>,
    words: PoolVec<u64>,
}

impl Values {
    fn new(fraction: f64) -> Self {
        Self { fraction, groups: 0, group_of_value: PoolVec::new(), words: PoolVec::new() }
    }
}

impl Accumulator for Values {
    fn grow(&mut self, groups: usize) {
        self.groups = groups;
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        self.group_of_value.extend_from_slice(groups);
        self.words.extend_from_slice(&crate::kernels::word::words(&input[0]));
        Ok(())
    }

    /// Sorts the values, and keeps just the two that the quantile lies between.
    fn update_large_group(&mut self, job: &Job, values: SpillableBatches) -> Result<()> {
        let (place, fields) = (self.fraction * (values.len() - 1) as f64, [Field::new("", ColumnType::Float64, false)]);
        let mut skipped = place as usize;
        self.fraction = place.fract();
        let sorted =
            external_sort(job, values, &fields, &[SortColumn::ascending(0, fields[0].clone())], &mut |chunk| {
                let start = skipped.min(chunk.len());
                let wanted = chunk.slice(start, (chunk.len() - start).min(2 - self.words.len()));
                skipped -= start;
                self.update(&[0, 0][..wanted.len()], &[flatten(&wanted.column(0))])?;
                if self.words.len() == 2 { Err(Halt::Enough) } else { Ok(()) }
            });
        sorted.or_else(Halt::into_result)
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let places = BucketOrder::new(&self.group_of_value, self.groups);
        let mut words = places.arrange(self.words.iter().copied());
        Ok(places
            .ranges()
            .map(|group| quantile(&mut words[group], self.fraction))
            .collect::<PoolVec<_>>()
            .into_array(None))
    }
}

pub(super) fn quantile(words: &mut [u64], fraction: f64) -> f64 {
    if words.is_empty() {
        return f64::NAN;
    }
    let place = fraction * (words.len() - 1) as f64;
    let (_, &mut lower, above) = words.select_nth_unstable(place as usize);
    let weight = place.fract();
    let upper = if weight == 0.0 { lower } else { above.iter().copied().min().unwrap_or(lower) };
    interpolate(f64::from_word(lower), f64::from_word(upper), weight)
}
