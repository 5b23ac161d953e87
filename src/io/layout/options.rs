//! Refuses the `Some`s that a file could not tell from `None`.

use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::{Layout, OptionalRecord};
use crate::data::Chunk;
use crate::error::{Error, ErrorKind, Place, Result};

impl Layout {
    /// The chunk holds all the leaves. `has_groups` says that the format stores whether a group is there.
    pub fn check_options(&self, chunk: &Chunk, has_groups: bool) -> Result<()> {
        let is_stored = |record: &&OptionalRecord| has_groups && record.group.is_some();
        let valid = |leaf: usize| {
            chunk.column(leaf).validity().map_or_else(|| BooleanBuffer::new_set(chunk.len()), NullBuffer::into_inner)
        };
        for record in self.optional_records.iter().filter(|record| !is_stored(record)) {
            let (presence, columns) = (record.leaves.start, &self.columns[self.columns_in(&record.leaves)]);
            if columns.is_empty() || columns.iter().any(|column| !column.optional && column.within == Some(presence)) {
                continue;
            }
            let groups = self.optional_records.iter().filter(is_stored).map(|group| group.leaves.start);
            let shown = groups.filter(|group| record.leaves.contains(group)).chain(columns.iter().map(|c| c.leaf));
            if shown.fold(valid(presence), |hidden, leaf| &hidden & &!&valid(leaf)).has_true() {
                let message = "a `Some` that holds nothing but `None` would be read back as `None`";
                let help = "make it a `None` on purpose, or write a flag beside it, such as its `is_some()`, \
                            and its fields on their own";
                let error = Error::new(ErrorKind::Data, message).with_help(help);
                return Err(error.at(Place::column(&columns[0].name())));
            }
        }
        Ok(())
    }
}
