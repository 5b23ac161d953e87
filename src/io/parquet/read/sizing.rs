//! Decides how a row group is read, so that neither its batches nor its pages outgrow a thread's share of the memory.

use parquet::basic::Type as Physical;
use parquet::file::metadata::ColumnChunkMetaData;

use super::chunk::PageList;
use super::footer::Footer;
use crate::error::Result;
use crate::kernels::size::batch_rows_of;
use crate::runtime::Job;

pub struct Sizing {
    pub batch_rows: usize,
    /// The columns that are read together. There are several passes if a page of each column would not fit at once.
    pub passes: Vec<Vec<usize>>,
    /// Whether the pages of a single column exceed the share, so that only one thread should hold any.
    pub has_huge_pages: bool,
}

impl Sizing {
    /// Whether a page of every column fits at once.
    pub fn is_ordinary(&self) -> bool {
        self.passes.len() == 1 && !self.has_huge_pages
    }

    /// `columns` are positions in the layout's columns, of those that the file has.
    pub fn of(job: &Job, footer: &Footer, row_group: usize, columns: Vec<usize>) -> Result<Self> {
        let chunks = || columns.iter().flat_map(|&column| footer.stored(row_group, column));
        let bytes = chunks().map(decoded_bytes).fold(0, usize::saturating_add);
        let batch_rows = batch_rows_of(bytes / footer.row_groups[row_group].max(1), job.sizes().batch_rows);
        let share = job.sizes().pinned_bytes / job.threads() / 2;
        if chunks().map(stated_bytes).fold(0, usize::saturating_add) <= share {
            return Ok(Self { batch_rows, passes: vec![columns], has_huge_pages: false });
        }

        let (input, mut passes, mut filled, mut largest) = (footer.reopen()?, vec![Vec::new()], 0, 0);
        for column in columns {
            // A damaged header is reported by the reader, which says where it is.
            let pages = |chunk: &ColumnChunkMetaData| PageList::read(&input, chunk, chunk.num_values() as usize).ok();
            let bytes: usize =
                footer.stored(row_group, column).iter().filter_map(pages).map(|pages| pages.resident_bytes()).sum();
            if filled > 0 && filled + bytes > share {
                passes.push(Vec::new());
                filled = 0;
            }
            passes.last_mut().expect("there is a first pass").push(column);
            (filled, largest) = (filled + bytes, largest.max(bytes));
        }
        Ok(Self { batch_rows, passes, has_huge_pages: largest > share.max(USUAL_PAGES_BYTES) })
    }
}

/// Most writers end a dictionary and a page at about 1 MiB each.
const USUAL_PAGES_BYTES: usize = 4 << 20;

fn stated_bytes(chunk: &ColumnChunkMetaData) -> usize {
    chunk.uncompressed_size().max(0) as usize
}

/// About what a column chunk takes as an array.
fn decoded_bytes(chunk: &ColumnChunkMetaData) -> usize {
    let values = chunk.num_values().max(0) as usize;
    match chunk.column_type() {
        Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => {
            let text = stated_bytes(chunk).max(chunk.unencoded_byte_array_data_bytes().unwrap_or(0).max(0) as usize);
            values.saturating_mul(size_of::<u128>()).max(text)
        }
        _ => values.saturating_mul(size_of::<u64>()),
    }
}
