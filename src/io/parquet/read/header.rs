//! Page headers. The `parquet` crate parses them only on the way to decompressing into memory of its own.

use parquet::file::reader::Length;

use super::input::Input;
use crate::error::Result;
use crate::io::parquet::corrupt;
use crate::io::parquet::runs::read_varint;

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

    /// The numbers below are the field ids and enum values of the format's Thrift definition.
    fn parse(bytes: &[u8], position: u64) -> Option<Self> {
        let mut thrift = Thrift { rest: bytes, numbers: Default::default() };
        thrift.read_struct(Some(0), 0)?;
        let number = |parent: usize, id: usize| usize::try_from(thrift.numbers[parent][id]?).ok();
        let encoding = |parent, id| {
            Some(match number(parent, id)? {
                0 => Encoding::Plain,
                2 | 8 => Encoding::Dictionary,
                3 => Encoding::Runs,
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
        let position = position + (bytes.len() - thrift.rest.len()) as u64;
        Some(Self { kind, encoding, values, position, decompressed_bytes: number(0, 2)?, stored_bytes: number(0, 3)? })
    }
}

/// Walks Thrift's compact protocol, keeping the small integers and booleans near the top.
struct Thrift<'a> {
    rest: &'a [u8],
    /// By the id of the struct that holds the field, which is 0 for the header itself, and then by the field's id.
    numbers: [[Option<i32>; Thrift::IDS]; Thrift::IDS],
}

impl Thrift<'_> {
    const IDS: usize = 9;
    const MAX_DEPTH: usize = 16;

    fn read_struct(&mut self, kept_as: Option<usize>, depth: usize) -> Option<()> {
        let mut id = 0;
        loop {
            let tag = *self.rest.split_off_first()?;
            id = match tag >> 4 {
                _ if tag == 0 => return Some(()),
                0 => usize::try_from(self.read_i32()?).ok()?,
                step => id + usize::from(step),
            };
            let is_kept = (1..Self::IDS).contains(&id);
            let number = match tag & 0xf {
                1 => Some(1),
                2 => Some(0),
                5 => Some(self.read_i32()?),
                12 if depth == 0 && is_kept => self.read_struct(Some(id), 1).map(|()| None)?,
                other => self.skip(other, depth).map(|()| None)?,
            };
            if let Some(parent) = kept_as.filter(|_| is_kept) {
                self.numbers[parent][id] = number;
            }
        }
    }

    fn read_i32(&mut self) -> Option<i32> {
        let zigzag = u32::try_from(read_varint(&mut self.rest)?).ok()?;
        Some((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    fn skip(&mut self, type_id: u8, depth: usize) -> Option<()> {
        let bytes = match type_id {
            _ if depth > Self::MAX_DEPTH => return None,
            1..=3 => 1,
            4..=6 => read_varint(&mut self.rest).map(|_| 0)?,
            7 => 8,
            8 => usize::try_from(read_varint(&mut self.rest)?).ok()?,
            9 | 10 => {
                let tag = *self.rest.split_off_first()?;
                let len = if tag >> 4 == 0xf { read_varint(&mut self.rest)? } else { (tag >> 4).into() };
                return (0..len).try_for_each(|_| self.skip(tag & 0xf, depth + 1));
            }
            12 => return self.read_struct(None, depth + 1),
            _ => return None,
        };
        self.rest.split_off(..bytes).map(|_| ())
    }
}
