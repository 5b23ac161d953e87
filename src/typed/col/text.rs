//! The methods of string columns.

use std::ops::{Bound, RangeBounds};

use super::operand::Comparand;
use super::{Col, Nullable, Value, term};
use crate::kernels::text::Place;

#[diagnostic::on_unimplemented(message = "this method needs a column of `String`, not of `{Self}`")]
pub trait Text {}

impl Text for String {}

/// Strings. Positions and lengths count characters, and every test tells upper from lower case.
impl<T: Value<Plain: Text>> Col<T> {
    /// Whether `part`, a string or a column of them, occurs in the string.
    pub fn contains<R: Comparand<T>>(self, part: R) -> Col<R::Output> {
        Col::new(term::binary(self.handle, part.into_term(), &|text, part| Ok(text.search(Place::Anywhere, part))))
    }

    /// Whether the string begins with `prefix`.
    pub fn starts_with<R: Comparand<T>>(self, prefix: R) -> Col<R::Output> {
        Col::new(term::binary(self.handle, prefix.into_term(), &|text, prefix| Ok(text.search(Place::Start, prefix))))
    }

    /// Whether the string ends with `suffix`.
    pub fn ends_with<R: Comparand<T>>(self, suffix: R) -> Col<R::Output> {
        Col::new(term::binary(self.handle, suffix.into_term(), &|text, suffix| Ok(text.search(Place::End, suffix))))
    }

    /// Whether the whole string matches a pattern as in SQL.
    ///
    /// `%` stands for any characters and `_` for one. A backslash makes the next character plain.
    pub fn like(self, pattern: &str) -> Col<Nullable<T, bool>> {
        self.derive(&|text| text.like(pattern))
    }

    /// The characters at these positions, counted from 0, as far as there are any: `phone.substring(..2)`.
    pub fn substring(self, chars: impl RangeBounds<usize>) -> Self {
        let start = match chars.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match chars.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => usize::MAX,
        };
        self.derive(&|text| Ok(text.substring(start..end)))
    }
}
