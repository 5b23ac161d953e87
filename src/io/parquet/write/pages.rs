//! Compresses the pages of a column chunk, and keeps the account of them that the footer and the page index need.

use std::io::{self, Write};

use bytes::Bytes;
use parquet::basic::{Encoding, PageType};
use parquet::column::page::{CompressedPage, Page, PageWriteSpec, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::{ColumnChunkMetaData, ColumnIndexBuilder, OffsetIndexBuilder, PageEncodingStats};
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::ParquetCompression;
use super::checksums::with_checksums;
use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};

/// Sizes in a page header have 31 bits, and Snappy may make a page a sixth larger.
const MAX_PAGE_BYTES: usize = 3 << 29;

/// A column of a row group, ready to be appended to a file.
pub struct EncodedChunk {
    pub bytes: Bytes,
    /// Its offsets count from the start of `bytes`.
    pub description: ColumnCloseResult,
}

pub struct PageSequence {
    descriptor: ColumnDescPtr,
    written: TrackedWrite<Pooled>,
    compression: ParquetCompression,
    snappy: snap::raw::Encoder,
    /// Zero if there is no dictionary.
    dictionary_bytes: usize,
    uncompressed_bytes: usize,
    data_pages: i32,
    rows: usize,
    bounds: ColumnIndexBuilder,
    offsets: OffsetIndexBuilder,
}

struct Pooled(PoolVec<u8>);

impl PageSequence {
    pub fn new(descriptor: ColumnDescPtr, compression: ParquetCompression) -> Self {
        Self {
            compression,
            written: TrackedWrite::new(Pooled(PoolVec::new())),
            snappy: snap::raw::Encoder::new(),
            dictionary_bytes: 0,
            uncompressed_bytes: 0,
            data_pages: 0,
            rows: 0,
            bounds: ColumnIndexBuilder::new(descriptor.physical_type()),
            offsets: OffsetIndexBuilder::new(),
            descriptor,
        }
    }

    /// Comes before any data.
    pub fn add_dictionary(&mut self, bytes: &[u8], entries: usize) -> Result<()> {
        let page =
            |buf| Page::DictionaryPage { buf, num_values: entries as u32, encoding: Encoding::PLAIN, is_sorted: false };
        self.dictionary_bytes = self.add(bytes, page)?.compressed_size;
        Ok(())
    }

    pub fn add_data(&mut self, bytes: &[u8], rows: usize, encoding: Encoding, statistics: &Statistics) -> Result<()> {
        let written = self.add(bytes, |buf| Page::DataPage {
            buf,
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        self.data_pages += 1;
        self.rows += rows;
        self.offsets.append_offset_and_size(written.offset as i64, written.compressed_size as i32);
        self.offsets.append_row_count(rows as i64);
        let (min, max) = (statistics.min_bytes_opt(), statistics.max_bytes_opt());
        self.bounds.append(
            min.is_none(),
            min.unwrap_or_default().to_vec(),
            max.unwrap_or_default().to_vec(),
            statistics.null_count_opt().unwrap_or(0) as i64,
            statistics.nan_count_opt().map(u64::cast_signed),
        );
        Ok(())
    }

    /// `encoding` is that of all the data pages.
    pub fn finish(self, encoding: Encoding, statistics: Statistics) -> Result<EncodedChunk> {
        let bytes = self.written.into_inner().map_err(Error::internal)?.0;
        let has_dictionary = self.dictionary_bytes > 0;
        let dictionary =
            PageEncodingStats { page_type: PageType::DICTIONARY_PAGE, encoding: Encoding::PLAIN, count: 1 };
        let data = PageEncodingStats { page_type: PageType::DATA_PAGE, encoding, count: self.data_pages };
        // A page with NaN has no bounds, and an index must have them for every page.
        let has_nans = statistics.nan_count_opt().is_some_and(|nans| nans > 0);
        let metadata = ColumnChunkMetaData::builder(self.descriptor)
            .set_compression(self.compression.codec())
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_page_encoding_stats(has_dictionary.then_some(dictionary).into_iter().chain([data]).collect())
            .set_num_values(self.rows as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(self.uncompressed_bytes as i64)
            .set_dictionary_page_offset(has_dictionary.then_some(0))
            .set_data_page_offset(self.dictionary_bytes as i64)
            .set_statistics(statistics);
        let description = ColumnCloseResult {
            bytes_written: bytes.len() as u64,
            rows_written: self.rows as u64,
            metadata: metadata.build().map_err(Error::internal)?,
            bloom_filter: None,
            column_index: (!has_nans).then(|| self.bounds.build()).transpose().map_err(Error::internal)?,
            offset_index: Some(self.offsets.build()),
        };
        with_checksums(&bytes, description)
    }

    fn add(&mut self, bytes: &[u8], page: impl FnOnce(Bytes) -> Page) -> Result<PageWriteSpec> {
        if bytes.len() > MAX_PAGE_BYTES {
            return Err(Error::new(ErrorKind::Limit, "a string of about 1.5 GiB or more does not fit a Parquet page")
                .with_help("split it over several rows"));
        }
        let compressed = self.compress(bytes).map_err(Error::internal)?;
        let page = CompressedPage::new(page(Bytes::from_owner(compressed.into_buffer())), bytes.len());
        let written = SerializedPageWriter::new(&mut self.written).write_page(page).map_err(Error::internal)?;
        self.uncompressed_bytes += written.uncompressed_size;
        Ok(written)
    }

    fn compress(&mut self, bytes: &[u8]) -> io::Result<PoolVec<u8>> {
        let mut compressed = PoolVec::new();
        let len = match self.compression {
            ParquetCompression::Uncompressed => return Ok(PoolVec::from_exact(bytes.iter().copied())),
            ParquetCompression::Snappy => {
                compressed.resize_scratch(snap::raw::max_compress_len(bytes.len()));
                self.snappy.compress(bytes, &mut compressed)?
            }
            ParquetCompression::Zstd => {
                compressed.resize_scratch(zstd::zstd_safe::compress_bound(bytes.len()));
                zstd::bulk::compress_to_buffer(bytes, &mut compressed, ParquetCompression::ZSTD_LEVEL)?
            }
            ParquetCompression::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Pooled(compressed), flate2::Compression::default());
                encoder.write_all(bytes)?;
                return Ok(encoder.finish()?.0);
            }
        };
        compressed.truncate(len);
        Ok(compressed)
    }
}

impl Write for Pooled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
