//! Checks the pages of delta-encoded strings, for which the stock reader allocates whatever count it finds in them.

use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::input::Input;
use super::stock::guarded;
use crate::error::Result;
use crate::io::parquet::corrupt;
use crate::io::parquet::runs::read_varint;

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
                let prefixes = Deltas::open(&mut bytes, page.num_values())?;
                prefixes.skip(&mut bytes)?;
            }
            Deltas::open(&mut bytes, page.num_values()).map(drop)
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

/// The header of a run of bit-packed differences.
struct Deltas {
    block_values: u64,
    miniblocks: u64,
    count: u64,
}

impl Deltas {
    fn open(bytes: &mut &[u8], most: u32) -> Option<Self> {
        let (block_values, miniblocks, count) = (read_varint(bytes)?, read_varint(bytes)?, read_varint(bytes)?);
        let _first_value = read_varint(bytes)?;
        (count <= most.into()).then_some(Self { block_values, miniblocks, count })
    }

    fn skip(&self, bytes: &mut &[u8]) -> Option<()> {
        let (mut left, miniblock_values) =
            (self.count.saturating_sub(1), self.block_values.checked_div(self.miniblocks)?);
        while left > 0 {
            let _least_delta = read_varint(bytes)?;
            for &width in bytes.split_off(..usize::try_from(self.miniblocks).ok()?)? {
                let bits = if left > 0 { miniblock_values.checked_mul(width.into())? } else { 0 };
                bytes.split_off(..usize::try_from(bits / 8).ok()?)?;
                left = left.saturating_sub(miniblock_values);
            }
        }
        Some(())
    }
}
