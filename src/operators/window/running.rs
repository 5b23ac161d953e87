//! Sums and extremes from a group's first row to each of its rows, in one pass, which is quicker than merging.

use std::ops::Range;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;

use super::mergeable::Merger;
use super::pieces::Pieces;
use super::runs::{Runs, for_each_row};
use crate::data::{ColumnType, Native, unscaled, values, with_native};
use crate::error::Result;
use crate::kernels::bits::test_each;
use crate::kernels::combine::concat;
use crate::kernels::decimal_width::{narrow, widen};
use crate::kernels::exact_sum::ExactSums;
use crate::kernels::gather::flatten;
use crate::kernels::word::KeyWord;

/// One piece of a column. Results skip nulls, and are null until a group's first value.
pub(super) struct Running<'a> {
    merger: &'a Merger<'a>,
    /// The rows of the first group in earlier pieces.
    earlier: Option<[usize; 2]>,
    /// The aggregate of those goes in front, as one more term.
    terms: ArrayRef,
    rows: Range<usize>,
    groups: Vec<[usize; 2]>,
}

impl<'a> Running<'a> {
    pub fn of(column: &Pieces, groups: &Runs, piece: usize, merger: &'a Merger<'a>) -> Result<Self> {
        let (rows, groups) = (column.rows(piece), groups.touching(piece)?.to_vec());
        let earlier = (groups[0][0] < rows.start).then_some([groups[0][0], rows.start]);
        let in_front = earlier.map(|earlier| merger.over(&[earlier])).transpose()?;
        let terms = concat(&Vec::from_iter(in_front.into_iter().chain([flatten(&column.load(piece)?.column(0))])))?;
        Ok(Self { merger, earlier, rows: rows.end - terms.len()..rows.end, terms, groups })
    }

    /// `None` if one does not fit `ty`.
    pub fn sums(&self, ty: &ColumnType) -> Result<Option<ArrayRef>> {
        Ok(match ty {
            ColumnType::Int64 => self.scan(&self.terms, 0, i64::checked_add),
            ColumnType::UInt64 => self.scan(&self.terms, 0, u64::checked_add),
            ColumnType::Float64 => Some(self.float_sums()?),
            _ => self.scan(&widen(&self.terms), 0, unscaled::add).map(narrow),
        })
    }

    pub fn extremes(&self, is_max: bool) -> ArrayRef {
        let extremes = with_native!(self.terms.data_type(),
            T => match is_max {
                true => self.scan(&self.terms, T::LEAST, |most, next| Some(if most.is_before(next) { next } else { most })),
                false => self.scan(&self.terms, T::GREATEST, |least, next| Some(if next.is_before(least) { next } else { least })),
            },
            _ => None
        );
        extremes.expect("the terms are numbers")
    }

    fn float_sums(&self) -> Result<ArrayRef> {
        let (terms, mut sum) = (values::<f64>(&self.terms), ExactSums::one());
        // The term in front has been rounded, so its state stands in for it.
        if let Some(earlier) = self.earlier {
            sum.merge(&[0], &self.merger.states_of(&[earlier])?.into_partial()?);
        }
        let sums = for_each_row(self.rows.clone(), &self.groups, |row, [start, _]| {
            let position = row - self.rows.start;
            if position > 0 || self.earlier.is_none() {
                if row == start {
                    sum.clear();
                }
                sum.add(0, if self.terms.is_valid(position) { terms[position] } else { 0.0 });
            }
            sum.rounded(0)
        });
        Ok(self.of_own_rows(sums.into_array(self.has_begun())))
    }

    fn scan<T: Native>(&self, array: &ArrayRef, initial: T, add: impl Fn(T, T) -> Option<T>) -> Option<ArrayRef> {
        let (terms, nulls, mut total, mut fits) = (values::<T>(array), array.nulls(), initial, true);
        let totals = for_each_row(self.rows.clone(), &self.groups, |row, [start, _]| {
            let (before, row) = (if row == start { initial } else { total }, row - self.rows.start);
            let sum =
                if nulls.is_none_or(|nulls| nulls.is_valid(row)) { add(before, terms[row]) } else { Some(before) };
            fits &= sum.is_some();
            total = sum.unwrap_or_default();
            total
        });
        fits.then(|| self.of_own_rows(totals.into_array(self.has_begun())))
    }

    fn has_begun(&self) -> Option<NullBuffer> {
        let (nulls, mut has_begun) = (self.terms.nulls()?, false);
        let flags = for_each_row(self.rows.clone(), &self.groups, |row, [start, _]| {
            has_begun = (has_begun && row > start) || nulls.is_valid(row - self.rows.start);
            u8::from(has_begun)
        });
        Some(NullBuffer::new(test_each(&flags, |&flag| flag != 0)))
    }

    fn of_own_rows(&self, results: ArrayRef) -> ArrayRef {
        let extra = usize::from(self.earlier.is_some());
        results.slice(extra, results.len() - extra)
    }
}
