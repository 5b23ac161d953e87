//! Gives each page of a chunk the checksum that the `parquet` crate's writers leave out.

use bytes::Bytes;
use parquet::column::writer::ColumnCloseResult;

use super::pages::EncodedChunk;
use crate::data::PoolVec;
use crate::error::{Error, Result};
use crate::io::parquet::runs::write_varint;
use crate::io::parquet::thrift::{I32, Thrift};

/// The field ids of a page header's type and stored size. The checksum's is the next.
const PAGE_TYPE: usize = 1;
const STORED_BYTES: usize = 3;
const DICTIONARY_PAGE: i32 = 2;

/// `pages` are those of `description`, whose offsets are worked out anew.
pub fn with_checksums(mut pages: &[u8], mut description: ColumnCloseResult) -> Result<EncodedChunk> {
    let (before, mut bytes) = (pages.len(), PoolVec::with_capacity(pages.len() + pages.len() / 256 + 64));
    let mut places = description.offset_index.iter_mut().flat_map(|index| &mut index.page_locations);
    let mut dictionary_bytes = 0;
    while !pages.is_empty() {
        let start = bytes.len();
        if copy_page(&mut pages, &mut bytes).ok_or_else(|| Error::internal("a page cannot be read back"))? {
            dictionary_bytes = bytes.len() as i64;
        } else if let Some(place) = places.next() {
            (place.offset, place.compressed_page_size) = (start as i64, (bytes.len() - start) as i32);
        }
    }
    let uncompressed = description.metadata.uncompressed_size() + (bytes.len() - before) as i64;
    let metadata = description
        .metadata
        .into_builder()
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(uncompressed);
    let metadata =
        metadata.set_dictionary_page_offset((dictionary_bytes > 0).then_some(0)).set_data_page_offset(dictionary_bytes);
    let description = ColumnCloseResult {
        metadata: metadata.build().map_err(Error::internal)?,
        bytes_written: bytes.len() as u64,
        ..description
    };
    Ok(EncodedChunk { bytes: Bytes::from_owner(bytes.into_buffer()), description })
}

/// Returns whether it is a dictionary.
fn copy_page(pages: &mut &[u8], out: &mut PoolVec<u8>) -> Option<bool> {
    let (mut thrift, mut is_dictionary, mut stored, mut after_size) = (Thrift(pages), false, 0, 0);
    thrift.read_struct(&mut |thrift, id, type_id| match id {
        PAGE_TYPE => thrift.read_i32().map(|kind| is_dictionary = kind == DICTIONARY_PAGE),
        STORED_BYTES => {
            thrift.read_i32().map(|len| (stored, after_size) = (len as usize, pages.len() - thrift.0.len()))
        }
        _ => thrift.skip_field(type_id),
    })?;
    let header_len = pages.len() - thrift.0.len();
    let (header, body) = (pages.split_off(..header_len)?, pages.split_off(..stored)?);
    let checksum = crc32fast::hash(body).cast_signed();
    out.extend_from_slice(&header[..after_size]);
    // A field's tag has the step from the id before it, which is now one less for the next field.
    out.push(1 << 4 | I32);
    write_varint(((checksum << 1) ^ (checksum >> 31)).cast_unsigned() as usize, out);
    out.push(header[after_size] - (1 << 4));
    out.extend_from_slice(&header[after_size + 1..]);
    out.extend_from_slice(body);
    Some(is_dictionary)
}
