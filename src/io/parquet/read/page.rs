//! From the stored bytes of a page to its nulls and values, in pooled memory.

use std::cell::RefCell;
use std::io::Read;

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use parquet::basic::Compression;

use super::header::{Encoding, PageHeader, PageKind};
use super::input::Input;
use super::plain::Plain;
use super::{encodings, huge_page};
use crate::data::{BufferPool, PoolVec, bool_array};
use crate::error::Result;
use crate::io::batches::Conversion;
use crate::io::parquet::runs::RunDecoder;
use crate::io::parquet::{corrupt, snappy};

thread_local! {
    /// Making one costs as much as a small page does.
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Decodes the pages of one chunk of a column that lies in no list.
pub struct PageDecoder {
    pub codec: Codec,
    pub plain: Plain,
    /// The definition level of a row with a value: how many of the column and its groups are optional.
    pub level_of_values: u8,
    pub conversion: Conversion,
}

#[derive(Clone, Copy)]
pub enum Codec {
    Uncompressed,
    Snappy,
    Zstd,
    Lz4,
    Gzip,
}

/// A decoded data page. Clones share its memory, and each has a position of its own among the codes.
#[derive(Clone)]
pub struct Page {
    pub nulls: Option<NullBuffer>,
    /// Of the rows that are not null.
    pub values: Values,
}

#[derive(Clone)]
pub enum Values {
    Plain(ArrayRef),
    Codes(RunDecoder),
}

impl PageDecoder {
    pub fn can_decode(&self, header: &PageHeader) -> bool {
        match (header.kind, header.encoding) {
            (PageKind::DataV1 { level_encoding }, _)
                if self.level_of_values > 0 && level_encoding != Encoding::Runs =>
            {
                false
            }
            (_, Encoding::Plain | Encoding::Dictionary) => true,
            (PageKind::Dictionary, _) => false,
            (_, Encoding::Runs) => matches!(self.plain, Plain::Bits),
            (_, Encoding::DeltaIntegers) => matches!(self.plain, Plain::Numbers(..)),
            (_, Encoding::ByteStreamSplit) => matches!(self.plain, Plain::Numbers(..) | Plain::Decimals(_)),
            (_, Encoding::DeltaLengths | Encoding::DeltaStrings) => matches!(self.plain, Plain::Strings),
            (_, Encoding::Other) => false,
        }
    }

    pub fn dictionary(&self, input: &Input, header: &PageHeader) -> Result<ArrayRef> {
        let bytes = self.codec.read_whole(input, header)?;
        self.conversion.array(&self.plain.decode(bytes, header.values)?)
    }

    pub fn data(&self, input: &Input, header: &PageHeader) -> Result<Page> {
        let (levels, bytes) = self.levels_and_values(input, header)?;
        let valid = match self.level_of_values {
            0 => None,
            1 => RunDecoder::bits(levels, header.values)?,
            level => RunDecoder::levels(levels, level, header.values)?,
        };
        let nulls = valid.map(NullBuffer::new).filter(|nulls| nulls.null_count() > 0);
        let count = header.values - nulls.as_ref().map_or(0, NullBuffer::null_count);
        let values = match header.encoding {
            Encoding::Dictionary if count > 0 => {
                let (width, codes) = split(&bytes, 1)?;
                Values::Codes(RunDecoder::new(codes, width[0])?)
            }
            Encoding::Runs if count > 0 => {
                let bits = RunDecoder::bits(split_after_length(&bytes)?.0, count)?;
                Values::Plain(bool_array(bits.unwrap_or_else(|| BooleanBuffer::new_set(count)), None))
            }
            encoding => Values::Plain(self.conversion.array(&self.values(encoding, bytes, count)?)?),
        };
        Ok(Page { nulls, values })
    }

    fn values(&self, encoding: Encoding, bytes: Buffer, count: usize) -> Result<ArrayRef> {
        let plain = match (encoding, self.plain) {
            // A page of nulls may have no values at all.
            _ if count == 0 => bytes,
            (Encoding::DeltaLengths, _) => return encodings::strings_after_lengths(&bytes, count),
            (Encoding::DeltaStrings, _) => return encodings::strings_after_prefixes(&bytes, count),
            (Encoding::DeltaIntegers, Plain::Numbers(width, _)) => encodings::delta_integers(&bytes, count, width)?,
            (Encoding::ByteStreamSplit, Plain::Numbers(width, _) | Plain::Decimals(width)) => {
                encodings::joined_streams(&bytes, count, width)?
            }
            _ => bytes,
        };
        self.plain.decode(plain, count)
    }

    fn levels_and_values(&self, input: &Input, header: &PageHeader) -> Result<(Buffer, Buffer)> {
        let PageKind::DataV2 { repetition_bytes, definition_bytes, is_compressed } = header.kind else {
            let bytes = self.codec.read_whole(input, header)?;
            return if self.level_of_values > 0 {
                split_after_length(&bytes)
            } else {
                Ok((bytes.slice_with_length(0, 0), bytes))
            };
        };
        let (levels, values) = split(&header.read_page(input)?, repetition_bytes + definition_bytes)?;
        let codec = if is_compressed { self.codec } else { Codec::Uncompressed };
        let values = codec.decompress(values, header.decompressed_bytes.saturating_sub(levels.len()))?;
        Ok((levels.slice(repetition_bytes), values))
    }
}

impl Codec {
    /// `None` for the codecs that are left to the stock reader.
    pub fn of(compression: Compression) -> Option<Self> {
        match compression {
            Compression::UNCOMPRESSED => Some(Self::Uncompressed),
            Compression::SNAPPY => Some(Self::Snappy),
            Compression::ZSTD(_) => Some(Self::Zstd),
            Compression::LZ4_RAW => Some(Self::Lz4),
            Compression::GZIP(_) => Some(Self::Gzip),
            _ => None,
        }
    }

    /// Of a page whose bytes are all compressed together.
    fn read_whole(self, input: &Input, header: &PageHeader) -> Result<Buffer> {
        let is_huge = header.stored_bytes > BufferPool::cache_bytes().max(8 << 20);
        match self {
            Self::Snappy if is_huge => huge_page::read(input, header, huge_page::snappy),
            Self::Zstd if is_huge => huge_page::read(input, header, huge_page::zstd),
            _ => self.decompress(header.read_page(input)?, header.decompressed_bytes),
        }
    }

    fn decompress(self, stored: Buffer, len: usize) -> Result<Buffer> {
        let decompress: fn(&[u8], &mut [u8]) -> std::io::Result<usize> = match self {
            Self::Uncompressed => return Ok(stored),
            _ if len == 0 => return Ok(stored.slice_with_length(0, 0)),
            Self::Snappy => |stored, bytes| {
                let broken =
                    || std::io::Error::other("its Snappy data is broken, or of another size than its header says");
                snappy::decompress(stored, bytes).map(|()| bytes.len()).ok_or_else(broken)
            },
            Self::Zstd => |stored, bytes| ZSTD.with_borrow_mut(|context| context.decompress_to_buffer(stored, bytes)),
            Self::Lz4 => |stored, bytes| lz4_flex::block::decompress_into(stored, bytes).map_err(std::io::Error::other),
            Self::Gzip => |stored, bytes| {
                let mut members = flate2::bufread::MultiGzDecoder::new(stored);
                members.read_exact(bytes)?;
                // Reading on verifies the checksum.
                Ok(bytes.len() + members.read(&mut [0])?)
            },
        };
        let mut bytes = PoolVec::scratch(len);
        match decompress(&stored, &mut bytes) {
            Ok(found) if found == len => Ok(bytes.into_buffer()),
            Ok(found) => Err(corrupt(format!("expected a page of {len} bytes, found {found}"))),
            Err(cause) => Err(corrupt(format!("a page does not decompress: {cause}"))),
        }
    }
}

fn split(bytes: &Buffer, len: usize) -> Result<(Buffer, Buffer)> {
    if len > bytes.len() {
        return Err(corrupt(format!("expected {len} more bytes in a page, found {}", bytes.len())));
    }
    Ok((bytes.slice_with_length(0, len), bytes.slice(len)))
}

/// Splits off as many bytes as the first four say.
fn split_after_length(bytes: &Buffer) -> Result<(Buffer, Buffer)> {
    let (len, rest) = split(bytes, size_of::<u32>())?;
    split(&rest, u32::from_le(bytemuck::pod_read_unaligned(&len)) as usize)
}
