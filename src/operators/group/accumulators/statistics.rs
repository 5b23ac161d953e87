//! Variance and quantiles, of values that come as `f64`.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;

use super::Accumulator;
use crate::data::{ColumnType, Field, PoolVec, values};
use crate::error::Result;
use crate::kernels::combine::Places;
use crate::kernels::gather::flatten;
use crate::kernels::sort::SortColumn;
use crate::kernels::word::KeyWord;
use crate::operators::sort::sort_pile;
use crate::runtime::{Halt, Job, Pile};

/// Sums are taken around a group's first value. That avoids the cancellation of a plain sum of squares, and the
/// division per row of a running mean.
#[derive(Default)]
pub struct Moments(PoolVec<[f64; 4]>);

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

/// Keeps every value, so it has no partial form and runs only in the buckets.
pub struct Quantile {
    fraction: f64,
    groups: usize,
    group_of_value: PoolVec<u32>,
    words: PoolVec<u64>,
}

impl Quantile {
    pub fn new(fraction: f64) -> Self {
        Self { fraction, groups: 0, group_of_value: PoolVec::new(), words: PoolVec::new() }
    }
}

impl Accumulator for Quantile {
    fn grow(&mut self, groups: usize) {
        self.groups = groups;
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        self.group_of_value.extend_from_slice(groups);
        self.words.extend_from_slice(&crate::kernels::word::words(&input[0]));
        Ok(())
    }

    /// Sorts the values, and keeps just the two that the quantile lies between.
    fn update_large_group(&mut self, job: &Job, values: Pile) -> Result<()> {
        let (place, fields) = (self.fraction * (values.len() - 1) as f64, [Field::new("", ColumnType::Float64, false)]);
        let mut skipped = place as usize;
        self.fraction = place.fract();
        let sorted = sort_pile(job, values, &fields, &[SortColumn::ascending(0, fields[0].clone())], &mut |chunk| {
            let start = skipped.min(chunk.len());
            let wanted = chunk.slice(start, (chunk.len() - start).min(2 - self.words.len()));
            skipped -= start;
            self.update(&[0, 0][..wanted.len()], &[flatten(&wanted.column(0))])?;
            if self.words.len() == 2 { Err(Halt::Enough) } else { Ok(()) }
        });
        sorted.or_else(Halt::into_result)
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let places = Places::new(&self.group_of_value, self.groups);
        let mut words = places.arrange(self.words.iter().copied());
        Ok(places
            .ranges()
            .map(|group| quantile(&mut words[group], self.fraction))
            .collect::<PoolVec<_>>()
            .into_array(None))
    }
}

fn quantile(words: &mut [u64], fraction: f64) -> f64 {
    if words.is_empty() {
        return f64::NAN;
    }
    let place = fraction * (words.len() - 1) as f64;
    let (_, &mut lower, above) = words.select_nth_unstable(place as usize);
    let weight = place.fract();
    let upper = if weight == 0.0 { lower } else { above.iter().copied().min().unwrap_or(lower) };
    // Unlike a step from one value to the other, this form cannot overflow.
    let (low, high) = (f64::from_word(lower), f64::from_word(upper));
    if lower == upper { low } else { low * (1.0 - weight) + high * weight }
}
