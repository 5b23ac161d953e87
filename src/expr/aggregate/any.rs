//! The value of the first row seen in each group, null or not. All columns therefore come from one and the same row.

use arrow::array::ArrayRef;

use super::{Accumulator, Definition, Nulls};
use crate::data::{Column, ColumnType, PoolVec};
use crate::error::Result;
use crate::expr::Expr;
use crate::kernels::combine::concat;
use crate::kernels::gather::retain_column;

#[derive(Debug, PartialEq)]
pub struct AnyValue;

impl Definition for AnyValue {
    fn name(&self) -> &'static str {
        "any"
    }

    fn result_type(&self, argument: &ColumnType) -> ColumnType {
        argument.clone()
    }

    fn accumulator(&self, _: &Expr) -> Box<dyn Accumulator> {
        Box::new(FirstSeen::default())
    }

    fn nulls(&self) -> Nulls {
        Nulls::Seen
    }
}

#[derive(Default)]
struct FirstSeen {
    pieces: Vec<ArrayRef>,
    filled: usize,
    groups: usize,
}

impl Accumulator for FirstSeen {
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
