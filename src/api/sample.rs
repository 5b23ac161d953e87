//! Random samples. Each gives the rows a random id, and then uses ordinary operators.

use super::DataSet;
use crate::data::ColumnType;
use crate::error::Error;
use crate::expr::{CompareOp, Expr, Scalar};
use crate::operators::Repeat;
use crate::operators::row_id::RowId;
use crate::plan::Op;
use crate::typed::Record;

/// Whether a sample may hold a row more than once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Replacement {
    /// It may.
    With,
    /// It may not.
    Without,
}

/// One seed gives one sample of the same rows in the same order and partitions, on any number of threads.
impl<T: Record> DataSet<T> {
    /// Keeps each row with the probability `fraction` or, with replacement, that many times on average.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let tenth = env.generate_sequence(1, 10_000).sample(Replacement::Without, 0.1, 42);
    /// assert!((900..1100).contains(&tenth.count()?));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn sample(&self, replacement: Replacement, fraction: f64, seed: u64) -> Self {
        let sampled = self.with_random_ids(seed).derive::<(i64, T)>(|plan| {
            let most = if replacement == Replacement::With { Repeat::LARGEST_MEAN } else { 1.0 };
            if !(0.0..=most).contains(&fraction) {
                return Err(Error::plan(format!("`sample`: expected a fraction from 0 to {most}, found {fraction}"))
                    .with_help("for a number of rows, use `sample_with_size`"));
            }
            let greatest = || Expr::literal(Scalar::Exact((fraction * 2_f64.powi(63)) as i128 - 1), &ColumnType::Int64);
            Ok(match replacement {
                Replacement::With => plan.then(Op::Repeat(fraction)),
                Replacement::Without => {
                    plan.filter(vec![Expr::compare(CompareOp::LessOrEqual, plan.column(0), greatest())])
                }
            })
        });
        sampled.select(|(_, row)| row)
    }

    /// Draws `size` rows, or without replacement all of them if there are no more. They come in no particular order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([1, 2]).sample_with_size(Replacement::With, 5, 42).count()?, 5);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn sample_with_size(&self, replacement: Replacement, size: usize, seed: u64) -> Self {
        if replacement == Replacement::Without {
            return self.with_random_ids(seed).sort_by(|(id, _)| id).first(size).select(|(_, row)| row);
        }
        let rows = self.zip_with_index();
        let last = rows.select(|(index, _)| index).max(|index| index);
        let draws = self.env.generate_sequence(1, i64::try_from(size).unwrap_or(i64::MAX)).with_random_ids(seed);
        let drawn = draws.cross_with_tiny(&last).select(|((id, _), last)| id % (last + 1));
        drawn.join(&rows).where_(|index| index).equal_to(|(index, _)| index).select(|(_, (_, row))| row)
    }

    #[track_caller]
    fn with_random_ids(&self, seed: u64) -> DataSet<(i64, T)> {
        self.derive(|plan| Ok(plan.with_row_ids(RowId::Random { seed })))
    }
}
