//! Page headers. The `parquet` crate parses them only on the way to decompressing into memory of its own.

use arrow::buffer::Buffer;
use parquet::file::reader::Length;

use super::input::Input;
use crate::error::Result;
use crate::io::parquet::thrift::{self, Thrift};
use crate::io::parquet::{corrupt, damaged};

/// Enough for a header without long statistics.
pub const USUAL_BYTES: usize = 256;
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
pub struct PageHeader {
    pub kind: PageKind,
    pub encoding: Encoding,
    /// Nulls included. In a column outside any list, a data page has as many rows.
    pub values: usize,
    /// Where the page's bytes start in the file.
    pub position: u64,
    pub stored_bytes: usize,
    pub decompressed_bytes: usize,
    /// The CRC-32 of the stored bytes.
    checksum: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PageKind {
    Dictionary,
    /// Levels and values are compressed together.
    DataV1 {
        level_encoding: Encoding,
    },
    /// The levels come first and are never compressed.
    DataV2 {
        repetition_bytes: usize,
        definition_bytes: usize,
        is_compressed: bool,
    },
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Plain,
    Dictionary,
    Runs,
    DeltaIntegers,
    DeltaLengths,
    DeltaStrings,
    ByteStreamSplit,
    Other,
}

impl PageHeader {
    pub fn read(input: &Input, position: u64) -> Result<Self> {
        let available = input.len().saturating_sub(position).min(MAX_BYTES as u64) as usize;
        let mut len = USUAL_BYTES;
        loop {
            match Self::parse(&input.read(position, len.min(available))?, position) {
                Some(header) => return Ok(header),
                None if len < available => len *= 16,
                None => return Err(corrupt(format!("expected a page header at byte {position}"))),
            }
        }
    }

    /// The page as it is stored.
    pub fn read_page(&self, input: &Input) -> Result<Buffer> {
        let bytes = input.read(self.position, self.stored_bytes)?;
        self.verify(|| Ok(crc32fast::hash(&bytes)))?;
        Ok(bytes)
    }

    /// Compares the page's checksum, if it has one.
    pub fn verify(&self, found: impl FnOnce() -> Result<u32>) -> Result<()> {
        match self.checksum {
            Some(checksum) if checksum != found()? => {
                Err(damaged(format!("the page at byte {} fails its checksum", self.position)))
            }
            _ => Ok(()),
        }
    }

    /// The numbers below are the field ids and enum values of the format's Thrift definition.
    fn parse(bytes: &[u8], position: u64) -> Option<Self> {
        let (mut thrift, mut numbers) = (Thrift(bytes), Numbers::default());
        read_numbers(&mut thrift, 0, &mut numbers)?;
        let number = |parent: usize, id: usize| usize::try_from(numbers[parent][id]?).ok();
        let encoding = |parent, id| {
            Some(match number(parent, id)? {
                0 => Encoding::Plain,
                2 | 8 => Encoding::Dictionary,
                3 => Encoding::Runs,
                5 => Encoding::DeltaIntegers,
                6 => Encoding::DeltaLengths,
                7 => Encoding::DeltaStrings,
                9 => Encoding::ByteStreamSplit,
                _ => Encoding::Other,
            })
        };
        let (kind, values, encoding) = match number(0, 1)? {
            0 => (PageKind::DataV1 { level_encoding: encoding(5, 3)? }, number(5, 1)?, encoding(5, 2)?),
            2 => (PageKind::Dictionary, number(7, 1)?, encoding(7, 2)?),
            3 => {
                let (definition_bytes, repetition_bytes) = (number(8, 5)?, number(8, 6)?);
                let is_compressed = number(8, 7) != Some(0);
                (PageKind::DataV2 { repetition_bytes, definition_bytes, is_compressed }, number(8, 1)?, encoding(8, 4)?)
            }
            _ => (PageKind::Other, 0, Encoding::Other),
        };
        let position = position + (bytes.len() - thrift.0.len()) as u64;
        let (decompressed_bytes, stored_bytes, checksum) =
            (number(0, 2)?, number(0, 3)?, numbers[0][4].map(i32::cast_unsigned));
        Some(Self { kind, encoding, values, position, stored_bytes, decompressed_bytes, checksum })
    }
}

/// The small integers and booleans near the top of a header: by the id of the struct that holds the field, which is 0 for
/// the header itself, and then by the field's id.
type Numbers = [[Option<i32>; IDS]; IDS];
const IDS: usize = 9;

fn read_numbers(thrift: &mut Thrift, parent: usize, numbers: &mut Numbers) -> Option<()> {
    thrift.read_struct(&mut |thrift, id, type_id| {
        numbers[parent][id] = match type_id {
            _ if !(1..IDS).contains(&id) => return thrift.skip_field(type_id),
            thrift::TRUE => Some(1),
            thrift::FALSE => Some(0),
            thrift::I32 => Some(thrift.read_i32()?),
            thrift::STRUCT if parent == 0 => return read_numbers(thrift, id, numbers),
            _ => return thrift.skip_field(type_id),
        };
        Some(())
    })
}
