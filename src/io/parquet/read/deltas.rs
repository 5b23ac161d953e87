//! Checks the pages of delta-encoded strings, for which the stock reader allocates whatever count it finds in them.

use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::encodings::Deltas;
use super::input::Input;
use super::stock::guarded;
use crate::error::Result;
use crate::io::parquet::corrupt;

pub fn check_counts(input: &Input, chunk: &ColumnChunkMetaData, rows: usize) -> Result<()> {
    let mut pages = guarded(|| SerializedPageReader::new(Arc::new(input.clone()), chunk, rows, None))?;
    while let Some(page) = guarded(|| pages.get_next_page())? {
        let has_prefixes = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => false,
            Encoding::DELTA_BYTE_ARRAY => true,
            _ => continue,
        };
        let check = |mut bytes: &[u8]| {
            if has_prefixes {
                Deltas::open(&mut bytes, page.num_values() as usize)?.walk(&mut bytes, |_, _, _, _| ())?;
            }
            Deltas::open(&mut bytes, page.num_values() as usize).map(drop)
        };
        // A page of nulls may have no values at all.
        let is_sound = values_of(&page, chunk).is_some_and(|bytes| bytes.is_empty() || check(bytes).is_some());
        if !is_sound {
            return Err(corrupt(format!("a page does not hold the lengths of its {} strings", page.num_values())));
        }
    }
    Ok(())
}

/// What follows the levels. No writer pairs deltas with the retired encoding of those.
fn values_of<'a>(page: &'a Page, chunk: &ColumnChunkMetaData) -> Option<&'a [u8]> {
    let (mut bytes, column) = (&page.buffer()[..], chunk.column_descr());
    if let Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } = page {
        return bytes.get(*def_levels_byte_len as usize + *rep_levels_byte_len as usize..);
    }
    for _ in [column.max_rep_level(), column.max_def_level()].into_iter().filter(|&level| level > 0) {
        let (len, rest) = bytes.split_first_chunk()?;
        bytes = rest.get(u32::from_le_bytes(*len) as usize..)?;
    }
    Some(bytes)
}
