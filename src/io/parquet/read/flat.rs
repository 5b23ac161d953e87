//! Reads a range of a column's rows a batch at a time. Dictionary codes stay codes, and plain values stay in their page.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, BooleanBufferBuilder, new_null_array};
use arrow::buffer::NullBuffer;

use super::chunk::FlatChunk;
use super::input::Input;
use super::page::{Page, Values};
use crate::data::{BufferPool, Column, PoolVec, Rows};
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
        Self { chunk, input, later: rows, current: None }
    }

    /// The next `len` rows.
    pub fn read(&mut self, mut len: usize) -> Result<Column> {
        let mut parts = Vec::new();
        while len > 0 {
            let mut cursor = self.current.take().map_or_else(|| self.next_page(), Ok)?;
            let part = cursor.read(len.min(cursor.rows.len()), self.chunk, self.input)?;
            self.current = (!cursor.rows.is_empty()).then_some(cursor);
            len -= part.len();
            // There may be no room for the next page beside this one.
            parts.push(if len > 0 && BufferPool::is_tight() { Column::Flat(retain_column(&part)) } else { part });
        }
        join(parts)
    }

    fn next_page(&mut self) -> Result<Cursor> {
        let (mut page, rows) = self.chunk.claim(self.input, &self.later)?;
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
                let rows = spread(&nulls, |taken| (first + taken) as u32);
                Column::Flat(flatten(&Column::Indexed { values: values.clone(), rows, nulls: Some(nulls) }))
            }
            (Values::Codes(runs), nulls) => {
                let (values, mut codes) = (chunk.dictionary(input, len)?, PoolVec::scratch(count));
                runs.read(&mut codes)?;
                check_codes(&codes, values.len())?;
                let rows = match &nulls {
                    Some(nulls) => spread(nulls, |taken| codes[taken]),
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

/// For each valid row, `position` of the number of valid rows before it. For a null, 0.
fn spread(nulls: &NullBuffer, position: impl Fn(usize) -> u32) -> Rows {
    let mut rows = PoolVec::filled(0, nulls.len());
    let slots = &mut *rows;
    nulls.valid_indices().enumerate().for_each(|(taken, row)| slots[row] = position(taken));
    rows.into_scalars()
}

/// The parts of a batch that spans pages, end to end.
fn join(mut parts: Vec<Column>) -> Result<Column> {
    if parts.len() == 1 {
        return Ok(parts.swap_remove(0));
    }
    let len = parts.iter().map(Column::len).sum();
    let (mut codes, mut valid) = (PoolVec::with_capacity(len), BooleanBufferBuilder::new(len));
    for part in &parts {
        let Column::Indexed { rows, nulls, .. } = part else {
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
