//! Normalized sort keys. Their digits are unsigned words that compare, most significant first, as the rows should.
//!
//! A number is one digit and a decimal two. A nullable key has one more in front. A string, or the bytes of a
//! list, has as many as it needs:
//!
//! ```text
//! | 7 bytes of the string, padded with zeros | bytes left from here on, at most 8 |
//! ```
//!
//! The count puts `"a"` before `"a\0"`, and a count of 8 says that another digit follows.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, AsArray, GenericByteViewArray};
use arrow::buffer::{Buffer, ScalarBuffer};
use arrow::datatypes::ByteViewType;

use crate::data::{Chunk, ColumnType, Field, PoolVec, View};
use crate::kernels::gather::flatten;
use crate::kernels::list::key_bytes;
use crate::kernels::word::{fill_nulls, wide_words, words};

const TEXT_BYTES_PER_DIGIT: usize = 7;
/// Strings that agree in this many digits are compared whole, which is much quicker for each byte.
pub(super) const MOST_TEXT_DIGITS: usize = 32;

/// One key of an order.
#[derive(Clone, Debug)]
pub struct SortColumn {
    pub column: usize,
    pub field: Field,
    pub descending: bool,
    pub nulls_first: bool,
}

impl SortColumn {
    pub fn ascending(column: usize, field: Field) -> Self {
        Self { column, field, descending: false, nulls_first: false }
    }
}

/// The sort keys of a chunk. Those of two chunks can be compared if they were made for the same order.
pub struct NormalizedKeys {
    pub(super) keys: Vec<Digit>,
    rows: usize,
}

pub(super) enum Digit {
    Word(PoolVec<u64>),
    Text(TextKeys),
}

/// The digits of strings are cut on demand, since most rows are told apart by the first few.
pub(super) struct TextKeys {
    views: ScalarBuffer<u128>,
    buffers: Arc<[Buffer]>,
    /// All ones for a descending key.
    flip: u64,
}

impl NormalizedKeys {
    pub fn new(chunk: &Chunk, order: &[SortColumn]) -> Self {
        let mut keys = Vec::new();
        for key in order {
            let array = flatten(&chunk.column(key.column));
            if key.field.nullable {
                let mut null_digits = PoolVec::filled(1, array.len());
                fill_nulls(&mut null_digits, &array, if key.nulls_first { 0 } else { 2 });
                keys.push(Digit::Word(null_digits));
            }
            let directed = |mut words: PoolVec<u64>| {
                if key.descending {
                    words.iter_mut().for_each(|word| *word = !*word);
                }
                Digit::Word(words)
            };
            match key.field.ty {
                ColumnType::String => keys.push(Digit::Text(TextKeys::new(array.as_string_view(), key.descending))),
                ColumnType::List(_) => keys.push(Digit::Text(TextKeys::new(&key_bytes(&array), key.descending))),
                _ if key.field.ty.is_wide() => keys.extend(wide_words(&array).map(directed)),
                _ => keys.push(directed(words(&array))),
            }
        }
        Self { keys, rows: chunk.len() }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// One word for each row, by one key. A row with a smaller word comes earlier, but equal words say nothing.
    pub fn leading(chunk: &Chunk, key: &SortColumn) -> PoolVec<u64> {
        let never_null = SortColumn { field: Field { nullable: false, ..key.field.clone() }, ..key.clone() };
        let mut digits = Self::new(chunk, &[never_null]).keys.into_iter();
        let mut words = match (digits.next(), digits.next()) {
            (Some(Digit::Word(words)), None) => words,
            (Some(Digit::Text(texts)), _) => PoolVec::from_exact((0..chunk.len()).map(|row| texts.digit(row, 0))),
            // Decimals lie around the middle of their 128 bits.
            (Some(Digit::Word(high)), Some(Digit::Word(low))) => {
                let near_middle = |(&high, &low): (&u64, &u64)| match high.checked_sub(u64::MAX / 2) {
                    None => 0,
                    Some(half @ 0..2) => half << 63 | low >> 1,
                    Some(_) => u64::MAX,
                };
                PoolVec::from_exact(high.iter().zip(&*low).map(near_middle))
            }
            _ => unreachable!("a key has one digit, or two words"),
        };
        if key.field.nullable {
            fill_nulls(&mut words, &flatten(&chunk.column(key.column)), if key.nulls_first { 0 } else { u64::MAX });
        }
        words
    }

    pub fn as_single_word(&self) -> Option<&[u64]> {
        if let [Digit::Word(words)] = &self.keys[..] { Some(words) } else { None }
    }

    #[inline]
    pub fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        for pair in self.keys.iter().zip(&other.keys) {
            let ordering = match pair {
                (Digit::Word(own), Digit::Word(other)) => own[row].cmp(&other[other_row]),
                (Digit::Text(own), Digit::Text(other)) => own.compare(row, other, other_row),
                _ => unreachable!("digits of different orders"),
            };
            if ordering.is_ne() {
                return ordering;
            }
        }
        Ordering::Equal
    }

    /// How many of these rows, which are in order, are less than a row of `other`, or also equal to it.
    pub fn count_before(&self, other: &Self, other_row: usize, or_equal: bool) -> usize {
        let (mut start, mut end) = (0, self.rows);
        while start < end {
            let middle = start.midpoint(end);
            let ordering = self.compare(middle, other, other_row);
            if ordering.is_lt() || or_equal && ordering.is_eq() { start = middle + 1 } else { end = middle }
        }
        start
    }

    pub fn is_sorted(&self) -> bool {
        match self.as_single_word() {
            Some(words) => words.is_sorted(),
            None => (1..self.rows).all(|row| self.compare(row - 1, self, row).is_le()),
        }
    }
}

impl TextKeys {
    fn new<T: ByteViewType>(texts: &GenericByteViewArray<T>, descending: bool) -> Self {
        let mut views = texts.views().clone();
        if texts.null_count() > 0 {
            let mut blanked = PoolVec::from_exact(views.iter().copied());
            fill_nulls(&mut blanked, texts, 0);
            views = blanked.into_scalars();
        }
        Self { views, buffers: texts.data_buffers().clone(), flip: if descending { u64::MAX } else { 0 } }
    }

    fn text(&self, row: usize) -> &[u8] {
        self.views[row].text(&self.buffers)
    }

    #[inline]
    pub fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        let ascending = self.text(row).cmp(other.text(other_row));
        if self.flip == 0 { ascending } else { ascending.reverse() }
    }

    /// The string must have a digit at `depth`.
    #[inline]
    pub fn digit(&self, row: usize, depth: usize) -> u64 {
        let view = &self.views[row];
        let skipped = depth * TEXT_BYTES_PER_DIGIT;
        let left = view.text_len() - skipped;
        let bytes = if view.is_inline() {
            ((view >> (32 + 8 * skipped)) as u64).swap_bytes()
        } else {
            // Near the end, read the last eight bytes and shift out those that came before.
            let early = 8_usize.saturating_sub(left);
            let eight = &view.text(&self.buffers)[skipped - early..][..8];
            u64::from_be(bytemuck::pod_read_unaligned(eight)) << (8 * early)
        };
        (bytes & !0xff | left.min(8) as u64) ^ self.flip
    }

    #[inline]
    pub fn goes_on_after(&self, digit: u64) -> bool {
        (digit ^ self.flip) as u8 == 8
    }
}
