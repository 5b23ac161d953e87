//! Walks Thrift's compact protocol, in which footers and page headers are written. `None` stands for broken bytes.

use crate::io::parquet::runs::read_varint;

pub const TRUE: u8 = 1;
pub const FALSE: u8 = 2;
pub const I32: u8 = 5;
const LIST: u8 = 9;
pub const STRUCT: u8 = 12;
const MAX_DEPTH: usize = 16;

/// The bytes that are left.
pub struct Thrift<'a>(pub &'a [u8]);

impl Thrift<'_> {
    /// `field` gets the id and the type of each field, and must read or skip its value.
    pub fn read_struct(&mut self, field: &mut dyn FnMut(&mut Self, usize, u8) -> Option<()>) -> Option<()> {
        let mut id = 0;
        loop {
            let tag = *self.0.split_off_first()?;
            id = match tag >> 4 {
                _ if tag == 0 => return Some(()),
                0 => usize::try_from(self.read_i32()?).ok()?,
                step => id + usize::from(step),
            };
            field(self, id, tag & 0xf)?;
        }
    }

    /// The same for each struct that the field ids of `path` lead to, through structs and lists of them.
    pub fn read_below(
        &mut self,
        path: &[usize],
        field: &mut dyn FnMut(&mut Self, usize, u8) -> Option<()>,
    ) -> Option<()> {
        let Some((&next, rest)) = path.split_first() else { return self.read_struct(field) };
        self.read_struct(&mut |thrift, id, type_id| match type_id {
            STRUCT if id == next => thrift.read_below(rest, field),
            LIST if id == next => (0..thrift.open_list()?.0).try_for_each(|_| thrift.read_below(rest, field)),
            _ => thrift.skip_field(type_id),
        })
    }

    /// The length of a list and the type of its items, which follow.
    pub fn open_list(&mut self) -> Option<(u64, u8)> {
        let tag = *self.0.split_off_first()?;
        Some((if tag >> 4 == 0xf { read_varint(&mut self.0)? } else { (tag >> 4).into() }, tag & 0xf))
    }

    pub fn read_i32(&mut self) -> Option<i32> {
        let zigzag = u32::try_from(read_varint(&mut self.0)?).ok()?;
        Some((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    pub fn skip_field(&mut self, type_id: u8) -> Option<()> {
        self.skip(type_id, false, 0)
    }

    /// A boolean takes a byte only in a list.
    fn skip(&mut self, type_id: u8, is_item: bool, depth: usize) -> Option<()> {
        let bytes = match type_id {
            _ if depth > MAX_DEPTH => return None,
            TRUE | FALSE => is_item.into(),
            3 => 1,
            4..=6 => read_varint(&mut self.0).map(|_| 0)?,
            7 => 8,
            8 => usize::try_from(read_varint(&mut self.0)?).ok()?,
            LIST | 10 => {
                let (len, item) = self.open_list()?;
                return (0..len).try_for_each(|_| self.skip(item, true, depth + 1));
            }
            STRUCT => return self.read_struct(&mut |thrift, _, type_id| thrift.skip(type_id, false, depth + 1)),
            _ => return None,
        };
        self.0.split_off(..bytes).map(|_| ())
    }
}
