//! Turns columns into text in two steps: a typed loop formats each column by itself, and [`Joined`] interleaves them.

use arrow::array::{Array, AsArray};
use arrow::buffer::NullBuffer;

use super::input::PADDING;
use super::printer::format_lists;
use super::strings::copy_padded;
use crate::data::time_text::write_date;
use crate::data::{Column, ColumnType, Native, View, values, write_decimal, write_float, write_value};
use crate::kernels::decimal_width::is_narrow;
use crate::kernels::gather::flatten;

/// The rows to format at a time, so that their cells are still in cache when they are joined.
pub const FORMAT_ROWS: usize = 1 << 10;

/// A text per row, end to end.
pub struct Cells {
    /// The texts, then [`PADDING`].
    bytes: Vec<u8>,
    /// Where each text starts, and where the last one ends.
    offsets: Vec<usize>,
}

impl Cells {
    /// Texts that end in [`PADDING`], where each starts, and where the last one ends.
    pub fn new(bytes: Vec<u8>, offsets: Vec<usize>) -> Self {
        Self { bytes, offsets }
    }

    /// `write` appends the text of a row.
    #[inline(never)]
    pub fn build(rows: usize, mut write: impl FnMut(usize, &mut Vec<u8>)) -> Self {
        let (mut bytes, mut offsets) = (Vec::with_capacity(16 * rows + PADDING), vec![0; rows + 1]);
        for (row, end) in offsets[1..].iter_mut().enumerate() {
            write(row, &mut bytes);
            *end = bytes.len();
        }
        bytes.extend_from_slice(&[0; PADDING]);
        Self { bytes, offsets }
    }

    /// The values of a column, with `null` for each null.
    pub fn format(column: &Column, ty: &ColumnType, null: &[u8]) -> Self {
        let array = flatten(column);
        let cells = format_values(&array, ty);
        match column.validity() {
            Some(valid) => cells.or_else(&valid, null),
            None => cells,
        }
    }

    /// These texts in the valid rows, and `null` in the others.
    pub fn or_else(&self, valid: &NullBuffer, null: &[u8]) -> Self {
        Self::build(self.rows(), |row, out| {
            out.extend_from_slice(if valid.is_valid(row) { self.get(row) } else { null })
        })
    }

    /// The texts of the given rows.
    pub fn take(&self, rows: &[u32]) -> Self {
        let (mut offsets, mut end) = (vec![0; rows.len() + 1], 0);
        for (&row, offset) in rows.iter().zip(&mut offsets[1..]) {
            end += self.get(row as usize).len();
            *offset = end;
        }
        let mut bytes = vec![0; end + PADDING];
        for (&row, ends) in rows.iter().zip(offsets.windows(2)) {
            copy_padded(&self.bytes[self.offsets[row as usize]..], ends[1] - ends[0], &mut bytes[ends[0]..]);
        }
        Self { bytes, offsets }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[self.offsets[row]..self.offsets[row + 1]]
    }

    /// The bytes from the start of a row's text on, and its length.
    #[inline(always)]
    pub fn padded(&self, row: usize) -> (&[u8], usize) {
        (&self.bytes[self.offsets[row]..], self.offsets[row + 1] - self.offsets[row])
    }

    pub fn concatenated(&self) -> &[u8] {
        &self.bytes[..self.bytes.len() - PADDING]
    }

    /// For each of some rising positions in [`concatenated`](Self::concatenated), its row and that row's text from there.
    pub fn locate(&self, positions: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, &[u8])> {
        let mut row = 0;
        positions.map(move |position| {
            while self.offsets[row + 1] <= position {
                row += 1;
            }
            (row, &self.bytes[position..self.offsets[row + 1]])
        })
    }
}

fn format_values(array: &dyn Array, ty: &ColumnType) -> Cells {
    match *ty {
        ColumnType::Bool => {
            let bits = array.as_boolean().values();
            Cells::build(bits.len(), |row, out| out.extend_from_slice(if bits.value(row) { b"true" } else { b"false" }))
        }
        ColumnType::Int8 => exact::<i8>(array, 0),
        ColumnType::Int16 => exact::<i16>(array, 0),
        ColumnType::Int32 => exact::<i32>(array, 0),
        ColumnType::Int64 => exact::<i64>(array, 0),
        ColumnType::UInt8 => exact::<u8>(array, 0),
        ColumnType::UInt16 => exact::<u16>(array, 0),
        ColumnType::UInt32 => exact::<u32>(array, 0),
        ColumnType::UInt64 => exact::<u64>(array, 0),
        ColumnType::Decimal(scale) if is_narrow(array) => exact::<i64>(array, scale),
        ColumnType::Decimal(scale) => exact::<i128>(array, scale),
        ColumnType::Float32 => each(array, write_float::<f32>),
        ColumnType::Float64 => each(array, write_float::<f64>),
        ColumnType::Date => {
            let days = values::<i32>(array);
            Cells::build(days.len(), |row, out| write_date(days[row], out))
        }
        ColumnType::Time | ColumnType::Timestamp | ColumnType::UtcTimestamp | ColumnType::Duration => {
            if is_narrow(array) { spelt::<i64>(array, ty) } else { spelt::<i128>(array, ty) }
        }
        ColumnType::Char | ColumnType::Enum(_) => spelt::<u32>(array, ty),
        ColumnType::Uuid => spelt::<i128>(array, ty),
        ColumnType::List(ref list) => format_lists(array, list),
        ColumnType::String => {
            let (views, buffers) = (array.as_string_view().views(), array.as_string_view().data_buffers());
            Cells::build(views.len(), |row, out| match &views[row] {
                view if view.is_inline() => {
                    let end = out.len() + view.text_len();
                    out.extend_from_slice(&view.to_le_bytes()[4..]);
                    out.truncate(end);
                }
                view => out.extend_from_slice(view.text(buffers)),
            })
        }
    }
}

fn each<T: Native>(array: &dyn Array, write: impl Fn(T, &mut Vec<u8>)) -> Cells {
    let values = values::<T>(array);
    Cells::build(values.len(), |row, out| write(values[row], out))
}

fn exact<T: Native + Into<i128>>(array: &dyn Array, scale: u8) -> Cells {
    each(array, |value: T, out| write_decimal(value.into(), scale, out))
}

fn spelt<T: Native + Into<i128>>(array: &dyn Array, ty: &ColumnType) -> Cells {
    each(array, |value: T, out| write_value(value.into(), ty, out))
}

/// Rows of the form `open cell separator cell .. close`.
pub struct Joined<'a> {
    pub rows: usize,
    pub open: &'a [u8],
    pub columns: &'a [Cells],
    pub separator: &'a [u8],
    pub close: &'a [u8],
}

impl Joined<'_> {
    /// The room that [`write`](Self::write) needs.
    pub fn padded_len(&self) -> usize {
        let separators = self.columns.len().saturating_sub(1) * self.separator.len();
        let cells: usize = self.columns.iter().map(|cells| cells.concatenated().len()).sum();
        self.rows * (self.open.len() + separators + self.close.len()) + cells + PADDING
    }

    /// Writes the rows end to end, and calls `end_row` with the bytes written so far after each.
    #[inline]
    pub fn write(&self, out: &mut [u8], mut end_row: impl FnMut(usize)) {
        let mut at = 0;
        for row in 0..self.rows {
            at += put(self.open, &mut out[at..]);
            for (position, cells) in self.columns.iter().enumerate() {
                if position > 0 {
                    at += put(self.separator, &mut out[at..]);
                }
                let (start, end) = (cells.offsets[row], cells.offsets[row + 1]);
                copy_padded(&cells.bytes[start..], end - start, &mut out[at..]);
                at += end - start;
            }
            at += put(self.close, &mut out[at..]);
            end_row(at);
        }
    }

    pub fn to_cells(&self) -> Cells {
        let (mut bytes, mut offsets) = (vec![0; self.padded_len()], vec![0]);
        self.write(&mut bytes, |end| offsets.push(end));
        Cells { bytes, offsets }
    }
}

#[inline(always)]
fn put(literal: &[u8], out: &mut [u8]) -> usize {
    match *literal {
        [] => {}
        [byte] => out[0] = byte,
        _ => out[..literal.len()].copy_from_slice(literal),
    }
    literal.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::testing::written;

    #[test]
    fn floats_print_as_debug_does() {
        for value in [0.0, -0.0, 2.0, 1e7, 1e-4, 9e-5, 0.1, 999e9, 1e15, 1e16, -1e300, f64::NAN, f64::NEG_INFINITY] {
            assert_eq!(written(value, write_float), format!("{value:?}"));
            assert_eq!(written(value as f32, write_float), format!("{:?}", value as f32));
        }
    }
}
