//! The covariance of a sample of pairs, and their correlation.

use arrow::array::ArrayRef;

use super::{Accumulator, Definition, Nulls};
use crate::data::{ColumnType, PoolVec, values};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::list::ListParts;

/// Of a bundle of two `f64`s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Covariance {
    /// Null below two pairs.
    Sample,
    /// Null without pairs, and NaN if one side does not vary.
    Correlation,
}

impl Definition for Covariance {
    fn name(&self) -> &'static str {
        if *self == Self::Sample { "covariance" } else { "correlation" }
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Float64
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Box::new(CoMoments(*self, PoolVec::new()))
    }

    fn partial_columns(&self) -> Option<usize> {
        Some(6)
    }

    fn nulls(&self) -> Nulls {
        Nulls::Marked
    }
}

/// As for a variance, sums are taken around a group's first pair.
struct CoMoments(Covariance, PoolVec<[f64; 8]>);

/// The count, the means of x and y, and the sums of the products of their deviations: xx, yy and xy.
type Summary = [f64; 6];

impl CoMoments {
    #[inline]
    fn add(&mut self, group: u32, [count, x, y, xx, yy, xy]: Summary) {
        let [seen, origin_x, origin_y, sums @ ..] = &mut self.1[group as usize];
        if *seen == 0.0 {
            (*origin_x, *origin_y) = (x, y);
        }
        let (x, y) = (x - *origin_x, y - *origin_y);
        let terms = [count * x, count * y, xx + count * x * x, yy + count * y * y, xy + count * x * y];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        *seen += count;
    }

    fn summaries(&self) -> impl ExactSizeIterator<Item = Summary> {
        self.1.iter().map(|&[count, origin_x, origin_y, x, y, xx, yy, xy]| {
            let [xx, yy] = [xx - x * x / count, yy - y * y / count].map(|sum| if sum < 0.0 { 0.0 } else { sum });
            [count, origin_x + x / count, origin_y + y / count, xx, yy, xy - x * y / count]
        })
    }
}

impl Accumulator for CoMoments {
    fn grow(&mut self, groups: usize) {
        self.1.resize(groups, [0.0; 8]);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let sides = ListParts::of(&input[0]).leaves;
        let pairs = values(&sides[0]).iter().zip(values(&sides[1]));
        groups.iter().zip(pairs).for_each(|(&group, (&x, &y))| self.add(group, [1.0, x, y, 0.0, 0.0, 0.0]));
        Ok(())
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        let columns: [&[f64]; 6] = std::array::from_fn(|column| values(&partial[column]));
        for (row, &group) in groups.iter().enumerate().filter(|&(row, _)| columns[0][row] > 0.0) {
            self.add(group, columns.map(|column| column[row]));
        }
        Ok(())
    }

    fn into_partial(self: Box<Self>) -> Result<Vec<ArrayRef>> {
        Ok((0..6).map(|column| PoolVec::from_exact(self.summaries().map(|own| own[column])).into_array(None)).collect())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let result = |[count, _, _, xx, yy, xy]: Summary| match self.0 {
            Covariance::Sample => xy / (count - 1.0),
            Covariance::Correlation if xx == 0.0 || yy == 0.0 => f64::NAN,
            Covariance::Correlation => (xy / (xx.sqrt() * yy.sqrt())).clamp(-1.0, 1.0),
        };
        let fewest = if self.0 == Covariance::Sample { 2.0 } else { 1.0 };
        let has_enough = self.1.iter().map(|[count, ..]| *count >= fewest).collect();
        Ok(PoolVec::from_exact(self.summaries().map(result)).into_array(Some(has_enough)))
    }
}
