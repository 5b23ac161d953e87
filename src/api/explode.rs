//! A row for each item of a list.

use super::DataSet;
use crate::plan::Op;
use crate::typed::{self, Cols, ListColumn, Record, shape_of};

impl<T: Record> DataSet<T> {
    /// Pairs each row with every item of a list, in order. A map's items are its `(key, value)` entries.
    ///
    /// A row whose list is empty or `None` is dropped.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let posts = Environment::new().from_elements([(1, "rust arrow"), (2, "")]);
    /// let tags = posts.explode(|post| post.1.split_whitespace()).select(|(post, tag)| (post.0, tag));
    /// assert_eq!(tags.collect()?, [(1, "rust".to_owned()), (1, "arrow".to_owned())]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn explode<C: ListColumn>(&self, list: impl FnOnce(Cols<T>) -> C) -> DataSet<(T, C::Item)> {
        self.derive(|plan| {
            let with_list = plan.append(typed::trace::<T, C>(&self.shape(), list)?);
            Ok(with_list.then_with(Op::Explode, self.rows.fill(shape_of::<(T, C::Item)>()).leaves()))
        })
    }
}
