//! The value of the first row seen in each group, null or not. All columns therefore come from one and the same row.

use arrow::array::ArrayRef;

use super::Accumulator;
use crate::data::{Column, PoolVec};
use crate::error::Result;
use crate::kernels::combine::concat;
use crate::kernels::gather::retain_column;

#[derive(Default)]
pub struct AnyValue {
    pieces: Vec<ArrayRef>,
    filled: usize,
    groups: usize,
}

impl Accumulator for AnyValue {
    fn grow(&mut self, groups: usize) {
        self.groups = groups;
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        if self.filled == self.groups {
            return Ok(());
        }
        // Groups are numbered as they appear, so the next new one always has the next number.
        let mut first_rows = PoolVec::scratch(self.groups - self.filled + 1);
        let mut found = 0;
        for (row, &group) in groups.iter().enumerate() {
            first_rows[found] = row as u32;
            found += usize::from(group as usize == self.filled + found);
        }
        first_rows.truncate(found);
        self.filled += found;
        self.pieces.push(retain_column(&Column::Flat(input[0].clone()).select(&first_rows.into_scalars())));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        concat(&self.pieces)
    }
}
