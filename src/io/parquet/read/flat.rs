//! Reads a range of a column's rows a batch at a time. Dictionary codes stay codes, and plain values stay in their page.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, BooleanBufferBuilder, new_null_array};
use arrow::buffer::NullBuffer;

use super::chunk::FlatChunk;
use super::input::Input;
use super::page::{Page, Values};
use super::spread::{PADDING, spread};
use crate::data::{BufferPool, Column, PoolVec};
use crate::error::Result;
use crate::io::parquet::corrupt;
use crate::kernels::combine::concat;
use crate::kernels::gather::{flatten, retain_column};
use crate::kernels::simd::vectorized;

pub struct FlatReader<'a> {
    chunk: &'a FlatChunk,
    input: &'a Input,
    /// The rows to read after those of the current page.
    later: Range<usize>,
    current: Option<Cursor>,
    /// Whether it uses the rows up, so that their pages can be dropped.
    is_last_reader: bool,
}

/// What is left to read of a page.
struct Cursor {
    page: Page,
    rows: Range<usize>,
    /// The values before `rows`, which are fewer than the rows if some are null.
    values_taken: usize,
}

impl<'a> FlatReader<'a> {
    pub fn new(chunk: &'a FlatChunk, input: &'a Input, rows: Range<usize>) -> Self {
        Self { chunk, input, later: rows, current: None, is_last_reader: true }
    }

    /// Leaves the rows to be read again, or to be [passed over](FlatChunk::pass_over).
    pub fn peeking(self) -> Self {
        Self { is_last_reader: false, ..self }
    }

    /// The next `len` rows.
    pub fn read(&mut self, mut len: usize) -> Result<Column> {
        let mut parts = Vec::new();
        while len > 0 {
            let mut cursor = self.current.take().map_or_else(|| self.next_page(), Ok)?;
            let part = cursor.read(len.min(cursor.rows.len()), self.chunk, self.input)?;
            if self.is_last_reader && matches!(cursor.page.values, Values::Codes(_)) {
                self.chunk.note_codes_read(part.len());
            }
            self.current = (!cursor.rows.is_empty()).then_some(cursor);
            len -= part.len();
            // There may be no room for the next page beside this one.
            parts.push(if len > 0 && BufferPool::is_tight() { Column::Flat(retain_column(&part)) } else { part });
        }
        join(parts)
    }

    fn next_page(&mut self) -> Result<Cursor> {
        let (mut page, rows) = self.chunk.claim(self.input, &self.later, self.is_last_reader)?;
        self.later.start += rows.len();
        let values_taken = rows.start - page.nulls.as_ref().map_or(0, |nulls| nulls.slice(0, rows.start).null_count());
        if let Values::Codes(codes) = &mut page.values {
            codes.skip(values_taken)?;
        }
        Ok(Cursor { page, rows, values_taken })
    }
}

impl Cursor {
    fn read(&mut self, len: usize, chunk: &FlatChunk, input: &Input) -> Result<Column> {
        let nulls = self.page.nulls.as_ref().map(|nulls| nulls.slice(self.rows.start, len));
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        let (first, count) = (self.values_taken, len - nulls.as_ref().map_or(0, NullBuffer::null_count));
        self.rows.start += len;
        self.values_taken += count;
        Ok(match (&mut self.page.values, nulls) {
            (Values::Plain(values), None) => Column::Flat(values.slice(first, len)),
            (Values::Plain(values), _) if count == 0 => Column::Flat(new_null_array(values.data_type(), len)),
            (Values::Plain(values), Some(nulls)) => {
                let mut positions = PoolVec::from_exact(0..(count + PADDING) as u32);
                positions[count..].fill(0);
                let rows = spread(&positions, &nulls);
                Column::Indexed { values: values.slice(first, count), rows, nulls: Some(nulls) }
            }
            (Values::Codes(runs), nulls) => {
                let (values, mut codes) = (chunk.dictionary(input)?, PoolVec::scratch(len + PADDING));
                codes.truncate(count);
                runs.read(&mut codes)?;
                check_codes(&codes, values.len())?;
                let rows = match &nulls {
                    Some(nulls) => {
                        codes.extend_from_slice(&[0; PADDING]);
                        spread(&codes, nulls)
                    }
                    None => codes.into_scalars(),
                };
                Column::Indexed { values, rows, nulls }
            }
        })
    }
}

fn check_codes(codes: &[u32], entries: usize) -> Result<()> {
    if vectorized(
        #[inline(always)]
        || codes.iter().fold(0, |most, &code| code.max(most)),
    ) as usize
        >= entries
    {
        return Err(corrupt(format!("a code lies outside its dictionary of {entries} values")));
    }
    Ok(())
}

/// The parts of a batch that spans pages, end to end.
fn join(mut parts: Vec<Column>) -> Result<Column> {
    if parts.len() == 1 {
        return Ok(parts.swap_remove(0));
    }
    let len = parts.iter().map(Column::len).sum();
    let (mut codes, mut valid) = (PoolVec::with_capacity(len), BooleanBufferBuilder::new(len));
    for part in &parts {
        let (Column::Indexed { rows, nulls, .. }, true) = (part, Arc::ptr_eq(part.source(), parts[0].source())) else {
            return concat(&parts.iter().map(flatten).collect::<Vec<_>>()).map(Column::Flat);
        };
        codes.extend_from_slice(rows);
        match nulls {
            Some(nulls) => valid.append_buffer(nulls.inner()),
            None => valid.append_n(rows.len(), true),
        }
    }
    let nulls = Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0);
    Ok(Column::Indexed { values: Arc::clone(parts[0].source()), rows: codes.into_scalars(), nulls })
}
