//! The variance of a sample, the covariance of a sample of pairs, and their correlation.
//!
//! They are made of exact sums of the values and of their products, so they lose nothing where those nearly cancel.

use arrow::array::ArrayRef;

use super::count::Counts;
use super::{Accumulator, Definition, Nulls};
use crate::data::{ColumnType, PoolVec, values};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::exact_sum::{Bins, ExactSums, split_products};
use crate::kernels::list::ListParts;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// Null below two values.
    Variance,
    /// Of a bundle of two `f64`s. Null below two pairs.
    Covariance,
    /// Of the same. Null without pairs, and NaN if one side does not vary.
    Correlation,
}

impl Moment {
    /// The number of its columns, and which of them are multiplied.
    fn terms(self) -> (usize, &'static [[usize; 2]]) {
        match self {
            Self::Variance => (1, &[[0, 0]]),
            Self::Covariance => (2, &[[0, 1]]),
            Self::Correlation => (2, &[[0, 1], [0, 0], [1, 1]]),
        }
    }

    /// A group has a sum for each column, and then two for each product.
    fn sums(self) -> usize {
        self.terms().0 + 2 * self.terms().1.len()
    }
}

impl Definition for Moment {
    fn name(&self) -> &'static str {
        match self {
            Self::Variance => "variance",
            Self::Covariance => "covariance",
            Self::Correlation => "correlation",
        }
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Float64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        let bins = (0..self.sums()).map(Bins::new).collect();
        Box::new(Moments { moment: *self, counts: Counts::default(), sums: ExactSums::new(self.sums()), bins })
    }

    fn input(&self, argument: &Expr) -> Option<Expr> {
        Some(if *self == Self::Variance { argument.cast(&ColumnType::Float64) } else { argument.clone() })
    }

    fn partial_columns(&self, _: &ColumnType) -> Option<usize> {
        Some(1 + ExactSums::partial_columns(self.sums()))
    }

    fn nulls(&self) -> Nulls {
        Nulls::Marked
    }
}

struct Moments {
    moment: Moment,
    counts: Counts,
    sums: ExactSums,
    /// For each sum of a group.
    bins: Vec<Bins>,
}

impl Moments {
    fn empty_bins(&mut self) {
        self.bins.iter_mut().for_each(|bins| bins.empty_into(&mut self.sums));
    }
}

impl Accumulator for Moments {
    fn grow(&mut self, groups: usize) {
        self.counts.grow(groups);
        self.sums.grow(groups);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let ((columns, products), width) = (self.moment.terms(), self.moment.sums());
        let sides = if columns == 1 { input.to_vec() } else { ListParts::of(&input[0]).leaves };
        for (bins, terms) in self.bins.iter_mut().zip(&sides) {
            bins.add_each::<f64>(&mut self.sums, groups, values(terms));
        }
        for (offset, [a, b]) in (columns..).step_by(2).zip(products) {
            let (left, right) = (values(&sides[*a]), values(&sides[*b]));
            if let Some(parts) = split_products(left, right) {
                let bins = self.bins[offset..].iter_mut();
                bins.zip(parts).for_each(|(bins, terms)| bins.add_each::<f64>(&mut self.sums, groups, &terms));
                continue;
            }
            for (&group, (&a, &b)) in groups.iter().zip(left.iter().zip(right)) {
                let sum = group as usize * width + offset;
                self.sums.add_product([sum, sum + 1], a, b);
            }
        }
        self.counts.update(groups, &[])
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        self.sums.merge(groups, &partial[1..]);
        self.counts.merge(groups, partial)
    }

    fn into_partial(mut self: Box<Self>) -> Result<Vec<ArrayRef>> {
        self.empty_bins();
        Ok([Box::new(self.counts).into_partial()?, self.sums.into_partial()].concat())
    }

    fn finish(mut self: Box<Self>) -> Result<ArrayRef> {
        self.empty_bins();
        let Self { moment, counts, sums, .. } = *self;
        let (counts, (columns, products), mut scratch) = (Box::new(counts).finish()?, moment.terms(), ExactSums::one());
        let (counts, fewest) = (values::<i64>(&counts), if moment == Moment::Correlation { 1 } else { 2 });
        let results = counts.iter().enumerate().map(|(group, &count)| {
            let (first, n) = (group * moment.sums(), count as f64);
            // The sum of the products of the deviations from the means, `n` times.
            let mut spread = |product: usize| {
                let (own, [a, b]) = (first + columns + 2 * product, products[product]);
                sums.difference_of_products(n, [own, own + 1, first + a, first + b], &mut scratch)
            };
            match moment {
                _ if count < fewest => 0.0,
                Moment::Correlation => (spread(0) / (spread(1).sqrt() * spread(2).sqrt())).clamp(-1.0, 1.0),
                _ => spread(0) / (n * (n - 1.0)),
            }
        });
        Ok(PoolVec::from_exact(results).into_array(Some(counts.iter().map(|&count| count >= fewest).collect())))
    }
}
