//! Packs the columns of a key into a row of words, so that equal keys are equal words.
//!
//! Narrow values and null flags share words. A decimal takes two, and so does a string, as its view. A long string is
//! first interned, which gives all its copies one view. A list is its number among the distinct ones.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use hashbrown::HashTable;

use super::list_numbers::ListNumbers;
use crate::data::{Column, ColumnType, Field, PoolVec, TextBuilder, View, bool_array, text_array, with_native};
use crate::kernels::gather::flatten;
use crate::kernels::hash::hash_long_text;
use crate::kernels::word::{KeyWord, fill_nulls, from_wide_words, wide_words, words};

pub(super) struct KeyWords {
    parts: Vec<Part>,
    width: usize,
    long_texts: Interner,
}

struct Part {
    ty: ColumnType,
    value: Place,
    null_flag: Option<Place>,
    lists: ListNumbers,
}

#[derive(Clone, Copy)]
struct Place {
    word: usize,
    shift: u32,
}

impl KeyWords {
    pub fn new(fields: &[Field]) -> Self {
        let mut used_bits: Vec<u32> = Vec::new();
        let mut place = |bits: u32| {
            let word = used_bits.iter().position(|used| used + bits <= u64::BITS).unwrap_or(used_bits.len());
            used_bits.resize(used_bits.len().max(word + bits.div_ceil(u64::BITS) as usize), 0);
            let shift = used_bits[word];
            used_bits[word..][..bits.div_ceil(u64::BITS) as usize].iter_mut().for_each(|used| *used += bits.min(64));
            Place { word, shift }
        };
        let parts = fields.iter().map(|field| Part {
            ty: field.ty.clone(),
            value: place(8 * field.ty.width() as u32),
            null_flag: field.nullable.then(|| place(1)),
            lists: ListNumbers::default(),
        });
        Self { parts: parts.collect(), width: used_bits.len().max(1), long_texts: Interner::default() }
    }

    /// The words of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    pub fn encode(&mut self, keys: &[Column], rows: usize) -> PoolVec<u64> {
        let width = self.width;
        let mut packed = PoolVec::filled(0, rows * width);
        for (part, key) in self.parts.iter_mut().zip(keys) {
            let (array, word) = (flatten(key), part.value.word);
            let mut put = |Place { word, shift }, words: &[u64]| {
                packed.chunks_exact_mut(width).zip(words).for_each(|(row, value)| row[word] |= value << shift);
            };
            if let Some(flag) = part.null_flag.filter(|_| array.null_count() > 0) {
                let mut flags = PoolVec::filled(0, rows);
                fill_nulls(&mut flags, &array, 1);
                put(flag, &flags);
            }
            match part.ty {
                ColumnType::String => self.long_texts.put_views(&array, packed.chunks_exact_mut(width), word),
                ColumnType::List(_) => put(part.value, &part.lists.assign(&array)),
                _ if part.ty.is_wide() => {
                    let [high, low] = wide_words(&array);
                    put(part.value, &high);
                    put(Place { word: word + 1, shift: 0 }, &low);
                }
                _ => put(part.value, &words(&array)),
            }
        }
        packed
    }

    /// `packed` must be rows that [`encode`](Self::encode) gave.
    pub fn decode(self, packed: &[u64]) -> Vec<ArrayRef> {
        let rows = || packed.chunks_exact(self.width);
        let bits = |Place { word, shift }| BooleanBuffer::from_iter(rows().map(|row| row[word] >> shift & 1 == 1));
        let long_texts = self.long_texts.texts.finish(None);
        let decode_part = |part: &Part| {
            let nulls = part.null_flag.map(|flag| NullBuffer::new(!&bits(flag))).filter(|nulls| nulls.null_count() > 0);
            let Place { word, shift } = part.value;
            match &part.ty {
                ColumnType::String => {
                    let views = rows().map(|row| u128::from(row[word]) | u128::from(row[word + 1]) << 64);
                    let buffers = long_texts.as_string_view().data_buffers().clone();
                    // SAFETY: `put_views` wrote each view: empty, a valid inline one, or one into the interned texts.
                    unsafe { text_array(PoolVec::from_exact(views).into_scalars(), buffers, nulls) }
                }
                ColumnType::List(_) => {
                    part.lists.lists(PoolVec::from_exact(rows().map(|row| row[word] as u32)).into_scalars(), &part.ty)
                }
                ty if ty.is_wide() => {
                    PoolVec::from_exact(rows().map(|row| from_wide_words(row[word], row[word + 1]))).into_array(nulls)
                }
                ty => with_native!(ty.physical(),
                    T => PoolVec::from_exact(rows().map(|row| T::from_word(row[word] >> shift))).into_array(nulls),
                    _ => bool_array(bits(part.value), nulls)
                ),
            }
        };
        self.parts.iter().map(decode_part).collect()
    }
}

#[derive(Default)]
struct Interner {
    texts: TextBuilder,
    /// The hash and the view of each text.
    known: HashTable<(u64, u128)>,
}

impl Interner {
    fn put_views<'a>(&mut self, array: &dyn Array, rows: impl Iterator<Item = &'a mut [u64]>, word: usize) {
        let (texts, nulls) = (array.as_string_view(), array.nulls());
        for (index, (row, &view)) in rows.zip(texts.views().iter()).enumerate() {
            let view = match view {
                _ if nulls.is_some_and(|nulls| nulls.is_null(index)) => 0,
                _ if view.is_inline() => view,
                _ => self.intern(texts.value(index)),
            };
            row[word..word + 2].copy_from_slice(&[view as u64, (view >> 64) as u64]);
        }
    }

    fn intern(&mut self, text: &str) -> u128 {
        let hash = hash_long_text(text.as_bytes());
        let is_same = |&(known, view): &(u64, u128)| known == hash && self.texts.long_text(view) == text.as_bytes();
        let entry = self.known.entry(hash, is_same, |&(hash, _)| hash);
        entry.or_insert_with(|| (hash, self.texts.push_long(text))).get().1
    }
}
