//! Completes the rows of a format in which each has its own keys, and so may lack any field.

use arrow::buffer::BooleanBuffer;

use super::{DefaultField, Layout, MissingValue, valid_rows};
use crate::data::{Column, PoolVec};
use crate::kernels::combine::concat;
use crate::kernels::gather::flatten;

impl Layout {
    /// Adds the leaves that share a default with one of `leaves`, since it stands in for all of them or for none.
    pub fn with_whole_defaults(&self, leaves: &[usize]) -> Vec<usize> {
        let is_touched = |field: &&DefaultField| leaves.iter().any(|leaf| field.leaves.contains(leaf));
        let shared = self.defaults.iter().filter(|field| field.leaves.len() > 1).filter(is_touched);
        leaves.iter().copied().chain(shared.flat_map(|field| field.leaves.clone())).collect()
    }

    /// Puts defaults into the columns that were read, and returns every null in a plain field that is left.
    ///
    /// `read` is as for [`assemble`](Self::assemble). `lacks` gives the rows without the key at a path, if that is read.
    pub fn complete_rows(
        &self,
        read: &mut [Option<Column>],
        rows: usize,
        lacks: impl Fn(&[String]) -> Option<BooleanBuffer>,
    ) -> Vec<MissingValue> {
        self.find_presences(read, rows);
        // An outer default comes last, so that it wins.
        for field in self.defaults.iter().rev() {
            let paths = self.columns[self.columns_in(&field.leaves)].iter().map(|column| &column.path);
            let lacking = paths.filter_map(|path| lacks(&path[..path.len().min(field.depth + 1)]));
            let Some(mut lacking) = lacking.reduce(|a, b| &a & &b) else { continue };
            if let Some(presence) = field.within.and_then(|leaf| read[leaf].as_ref()) {
                lacking = &lacking & &valid_rows(presence);
            }
            if !lacking.has_true() {
                continue;
            }
            let picked = (0..rows).map(|row| if lacking.value(row) { rows as u32 } else { row as u32 });
            let picked = PoolVec::from_exact(picked).into_scalars();
            for (column, default) in read[field.leaves.clone()].iter_mut().zip(&field.values) {
                *column = column.as_ref().map(|column| {
                    let both =
                        concat(&[flatten(column), default.clone()]).expect("a default has the type of its field");
                    Column::Flat(both).select(&picked)
                });
            }
        }
        let mut all = Vec::new();
        for (column, missing) in self.missing_values(read) {
            all.extend(missing.set_indices().map(|row| MissingValue { column, row }));
        }
        all
    }
}
