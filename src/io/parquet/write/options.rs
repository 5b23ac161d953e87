//! What a user can choose about a written file.

use parquet::basic::{Compression, ZstdLevel};

/// How [`write_parquet_with`](crate::DataSet::write_parquet_with) lays out its file.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ParquetWriteOptions {
    pub(super) compression: ParquetCompression,
    pub(super) row_group_rows: Option<usize>,
}

/// The codec of a Parquet file's pages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParquetCompression {
    /// No compression.
    Uncompressed,
    /// The default: fast, and read by every program.
    #[default]
    Snappy,
    /// Zstandard, for smaller files at some cost in time.
    Zstd,
    /// Slow, and only for readers that know no other codec.
    Gzip,
}

impl ParquetWriteOptions {
    /// Snappy, and row groups of about 131,072 rows or 64 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the codec.
    pub fn compression(self, compression: ParquetCompression) -> Self {
        Self { compression, ..self }
    }

    /// Gives every row group but the last exactly this many rows. Each thread may hold a row group in memory.
    pub fn row_group_rows(self, rows: usize) -> Self {
        Self { row_group_rows: Some(rows), ..self }
    }
}

impl ParquetCompression {
    pub(super) const ZSTD_LEVEL: i32 = 3;

    pub(super) fn codec(self) -> Compression {
        match self {
            Self::Uncompressed => Compression::UNCOMPRESSED,
            Self::Snappy => Compression::SNAPPY,
            Self::Zstd => Compression::ZSTD(ZstdLevel::try_new(Self::ZSTD_LEVEL).expect("a level that exists")),
            Self::Gzip => Compression::GZIP(Default::default()),
        }
    }
}
