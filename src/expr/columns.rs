//! Which columns an expression reads.

use std::ops::Range;

use super::Expr;
use crate::data::Field;

impl Expr {
    /// Ascending, each once.
    pub fn columns(&self) -> Vec<usize> {
        Self::columns_of([self])
    }

    /// Ascending, each once.
    pub fn columns_of<'a>(exprs: impl IntoIterator<Item = &'a Self>) -> Vec<usize> {
        let mut columns = Vec::new();
        exprs.into_iter().for_each(|expr| expr.for_each_column(&mut |column| columns.push(column)));
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    pub fn reads_only(&self, is_allowed: &dyn Fn(usize) -> bool) -> bool {
        let mut all_allowed = true;
        self.for_each_column(&mut |column| all_allowed &= is_allowed(column));
        all_allowed
    }

    /// Whether it reads some column, and none but those allowed.
    pub fn reads_within(&self, allowed: Range<usize>) -> bool {
        let (mut any, mut all) = (false, true);
        self.for_each_column(&mut |column| (any, all) = (true, all && allowed.contains(&column)));
        any && all
    }

    /// Whether each column that it reads is among `fields`, with the type that it expects.
    pub fn is_over(&self, fields: &[Field]) -> bool {
        let mut all_fit = true;
        self.for_each_read(&mut |index, column| {
            all_fit &= fields.get(index).is_some_and(|field| field.ty == *column.ty())
        });
        all_fit
    }
}
