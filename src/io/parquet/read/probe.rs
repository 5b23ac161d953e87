//! Tries a scan's filters on their own columns first, so that the others need not be read where no row passes.
//!
//! Statistics miss what is rare but lies between a page's bounds, and many writers give none for pages. The filters run
//! again above the scan, so this stops at the first row that passes.

use super::flat::FlatReader;
use super::footer::ColumnChunk;
use super::row_group::{LazyChunk, RowGroupReader};
use crate::data::{Chunk, Field};
use crate::expr::{Expr, cheapest_first, filter};
use crate::io::Layout;

/// All that is wasted where most batches have a row that passes.
const FIRST_BATCH_ROWS: usize = 512;

pub struct Probe {
    /// Positions in the layout's columns.
    columns: Vec<usize>,
    /// Over those.
    filters: Vec<Expr>,
}

impl Probe {
    /// `filters` are over a scan of `leaves`. `None` if they would save no column.
    pub fn new(layout: &Layout, leaves: &[usize], filters: &[Expr]) -> Option<Self> {
        let column_of = |scanned: usize| {
            layout.columns.iter().position(|column| column.leaf == leaves[scanned] && column.within.is_none())
        };
        let filters = filters.iter().filter(|each| each.reads_only(&|scanned| column_of(scanned).is_some()));
        let filters = Vec::from_iter(filters.cloned());
        let read = Expr::columns_of(&filters);
        let columns = Vec::from_iter(read.iter().filter_map(|&scanned| column_of(scanned)));
        let renumbered = |scanned: usize| {
            let position = read.partition_point(|&own| own < scanned);
            let column = &layout.columns[columns[position]];
            Expr::column(position, &Field::new(column.name(), column.ty.clone(), column.optional))
        };
        let filters = cheapest_first(filters.iter().map(|each| each.substitute(&renumbered)).collect());
        (1..leaves.len()).contains(&columns.len()).then_some(Self { columns, filters })
    }

    /// How many of the reader's first rows are sure to fail. A fault is left for the reader to find.
    pub fn failing_rows(&self, reader: &RowGroupReader, shared: &[LazyChunk]) -> usize {
        let RowGroupReader { job, layout, footer, row_group, rows, sizing, .. } = reader;
        let Ok(input) = footer.reopen() else { return 0 };
        let flat =
            |column: usize, chunk| match LazyChunk::get_or_init(chunk, || footer.chunk(&input, *row_group, column)) {
                Ok(ColumnChunk::Flat(chunk)) => Some(chunk),
                _ => None,
            };
        let all = || sizing.passes[0].iter().copied().zip(shared);
        let tested = self.columns.iter().map(|&wanted| flat(wanted, all().find(|&(column, _)| column == wanted)?.1));
        let Some(tested) = tested.collect::<Option<Vec<_>>>() else { return 0 };
        let mut readers =
            Vec::from_iter(tested.iter().map(|chunk| FlatReader::new(chunk, &input, rows.clone()).peeking()));

        let (mut start, mut len) = (rows.start, FIRST_BATCH_ROWS.min(sizing.batch_rows));
        while start < rows.end && job.check_stop().is_ok() {
            let batch = start..rows.end.min(start + len);
            let columns = readers.iter_mut().zip(&self.columns).map(|(reader, &column)| {
                reader
                    .read(batch.len())
                    .ok()
                    .filter(|read| layout.columns[column].optional || read.validity().is_none())
            });
            let Some(columns) = columns.collect() else { break };
            if !filter(&self.filters, Chunk::new(columns, batch.len())).is_ok_and(|kept| kept.is_empty()) {
                break;
            }
            tested.iter().for_each(|chunk| chunk.pass_over(batch.clone()));
            (start, len) = (batch.end, sizing.batch_rows);
        }
        if start > rows.start {
            let untested = all().filter(|(column, chunk)| {
                !self.columns.contains(column) && (start < rows.end || chunk.get().is_some())
            });
            untested
                .filter_map(|(column, chunk)| flat(column, chunk))
                .for_each(|chunk| chunk.pass_over(rows.start..start));
        }
        start - rows.start
    }
}
