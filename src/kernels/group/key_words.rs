//! Packs the columns of a key into a row of words, so that equal keys are equal words.
//!
//! Narrow values and null flags share words. A string or a decimal takes one word until some value needs more, and then
//! two. A list is its number among the distinct ones, and so is a string once some are too long for their views.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::DataType;

use super::list_numbers::ListNumbers;
use super::text_numbers::TextNumbers;
use crate::data::{Column, ColumnType, Field, PoolVec, View, bool_array, text_array, with_native};
use crate::kernels::cache::map_reading_ahead;
use crate::kernels::decimal_width::narrow;
use crate::kernels::gather::flatten;
use crate::kernels::simd::vectorized;
use crate::kernels::word::{KeyWord, fill_nulls, from_wide_words, wide_words, words};

/// A string of up to seven bytes leaves the top byte of its word for its length.
const LENGTH_SHIFT: u32 = 56;

pub(super) struct KeyWords {
    parts: Vec<PackedKey>,
    width: usize,
}

struct PackedKey {
    field: Field,
    form: Form,
    value: BitOffset,
    null_flag: Option<BitOffset>,
    lists: ListNumbers,
    /// For a numbered string.
    texts: Option<TextNumbers>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    OneWord,
    TwoWords,
    NumberedText,
}

#[derive(Clone, Copy)]
struct BitOffset {
    word: usize,
    shift: u32,
}

/// The position of a key that has a value too large for its form, and the form that it needs.
pub(super) struct Outgrown(usize, Form);

impl KeyWords {
    pub fn new(fields: &[Field]) -> Self {
        Self::laid_out(
            fields
                .iter()
                .map(|field| (field, if field.ty == ColumnType::Uuid { Form::TwoWords } else { Form::OneWord })),
        )
    }

    /// It knows none of the lists and long strings that this one does.
    pub fn widened(&self, Outgrown(position, form): Outgrown) -> Self {
        Self::laid_out(
            self.parts
                .iter()
                .enumerate()
                .map(|(at, part)| (&part.field, if at == position { form } else { part.form })),
        )
    }

    fn laid_out<'a>(keys: impl Iterator<Item = (&'a Field, Form)>) -> Self {
        let mut used_bits: Vec<u32> = Vec::new();
        let mut place = |bits: u32| {
            let word = used_bits.iter().position(|used| used + bits <= u64::BITS).unwrap_or(used_bits.len());
            used_bits.resize(used_bits.len().max(word + bits.div_ceil(u64::BITS) as usize), 0);
            let shift = used_bits[word];
            used_bits[word..][..bits.div_ceil(u64::BITS) as usize].iter_mut().for_each(|used| *used += bits.min(64));
            BitOffset { word, shift }
        };
        let parts = keys.map(|(field, form)| PackedKey {
            value: place(match form {
                Form::OneWord => u64::BITS.min(8 * field.ty.width() as u32),
                Form::TwoWords => u128::BITS,
                Form::NumberedText => u32::BITS,
            }),
            null_flag: (field.nullable && form != Form::NumberedText).then(|| place(1)),
            field: field.clone(),
            form,
            texts: (form == Form::NumberedText).then(|| TextNumbers::new(field)),
            lists: ListNumbers::default(),
        });
        Self { parts: parts.collect(), width: used_bits.len().max(1) }
    }

    /// The words of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether the words are 0, 1, 2 and so on.
    pub fn is_one_numbered_text(&self) -> bool {
        matches!(self.parts[..], [PackedKey { form: Form::NumberedText, .. }])
    }

    pub fn reserve(&mut self, keys: usize) {
        if let [PackedKey { texts: Some(texts), .. }] = &mut self.parts[..] {
            texts.reserve(keys);
        }
    }

    pub fn encode(&mut self, keys: &[Column], rows: usize) -> Result<ScalarBuffer<u64>, Outgrown> {
        let mut packed = Packed { words: PoolVec::scratch(rows * self.width), width: self.width };
        if keys.is_empty() {
            packed.words.fill(0);
        }
        for (position, (part, key)) in self.parts.iter_mut().zip(keys).enumerate() {
            let is_all = keys.len() == 1 && part.null_flag.is_none();
            let BitOffset { word, .. } = part.value;
            if let Some(texts) = &mut part.texts {
                packed.put(part.value, &texts.assign(key));
                continue;
            }
            let array = &flatten(key);
            match (&part.field.ty, part.form == Form::TwoWords) {
                (ColumnType::String, true) => {
                    let views = inline_views(array.as_string_view()).ok_or(Outgrown(position, Form::NumberedText))?;
                    let halves = ScalarBuffer::<u64>::from(views.into_inner());
                    if is_all {
                        return Ok(halves);
                    }
                    packed
                        .rows()
                        .zip(halves.as_chunks::<2>().0)
                        .for_each(|(row, view)| row[word..word + 2].copy_from_slice(view));
                }
                (_, true) => (word..)
                    .zip(wide_words(array))
                    .for_each(|(word, half)| packed.put(BitOffset { word, shift: 0 }, &half)),
                (ty, false) => {
                    let values = match ty {
                        ColumnType::String => short_texts(array.as_string_view()).ok_or_else(|| {
                            let are_inline = inline_views(array.as_string_view()).is_some();
                            Outgrown(position, if are_inline { Form::TwoWords } else { Form::NumberedText })
                        })?,
                        ColumnType::List(_) => part.lists.assign(array),
                        _ if ty.is_wide() && *array.data_type() != DataType::Int64 => {
                            narrow_words(array).ok_or(Outgrown(position, Form::TwoWords))?
                        }
                        _ => words(array),
                    };
                    if is_all {
                        return Ok(values.into_scalars());
                    }
                    packed.put(part.value, &values);
                }
            }
            if let Some(flag) = part.null_flag.filter(|flag| flag.shift == 0 || array.null_count() > 0) {
                let mut flags = PoolVec::filled(0_u8, rows);
                fill_nulls(&mut flags, array, 1);
                packed.put(flag, &flags);
            }
        }
        Ok(packed.words.into_scalars())
    }

    /// # Safety
    /// `packed` must be rows that [`encode`](Self::encode) gave for this very value, since strings are not checked.
    pub unsafe fn decode(self, packed: &[u64]) -> Vec<ArrayRef> {
        let rows = || packed.chunks_exact(self.width);
        let bits = |BitOffset { word, shift }| BooleanBuffer::from_iter(rows().map(|row| row[word] >> shift & 1 == 1));
        let decode_part = |part: PackedKey| {
            let nulls = part.null_flag.map(|flag| NullBuffer::new(!&bits(flag))).filter(|nulls| nulls.null_count() > 0);
            let BitOffset { word, shift } = part.value;
            if let Some(texts) = part.texts {
                return texts
                    .into_texts(PoolVec::from_exact(rows().map(|row| (row[word] >> shift) as u32)).into_scalars());
            }
            match (&part.field.ty, part.form == Form::TwoWords) {
                (ColumnType::String, has_two_words) => {
                    let views = match has_two_words {
                        true => PoolVec::from_exact(rows().map(|row| bytemuck::cast([row[word], row[word + 1]]))),
                        false => PoolVec::from_exact(rows().map(|row| view_of_short_text(row[word]))),
                    };
                    // SAFETY: `encode` made each from a valid inline view.
                    unsafe { text_array(views.into_scalars(), Default::default(), nulls) }
                }
                (ty @ ColumnType::List(_), _) => {
                    part.lists.lists(PoolVec::from_exact(rows().map(|row| row[word] as u32)).into_scalars(), ty)
                }
                (_, true) => {
                    PoolVec::from_exact(rows().map(|row| from_wide_words(row[word], row[word + 1]))).into_array(nulls)
                }
                (ty, false) => with_native!(if ty.is_wide() { DataType::Int64 } else { ty.physical() },
                    T => PoolVec::from_exact(rows().map(|row| T::from_word(row[word] >> shift))).into_array(nulls),
                    _ => bool_array(bits(part.value), nulls)
                ),
            }
        };
        self.parts.into_iter().map(decode_part).collect()
    }
}

struct Packed {
    words: PoolVec<u64>,
    width: usize,
}

impl Packed {
    fn rows(&mut self) -> impl Iterator<Item = &mut [u64]> {
        self.words.chunks_exact_mut(self.width)
    }

    /// The lowest part of a word is put first, and clears the rest.
    fn put<T: Copy + Into<u64>>(&mut self, BitOffset { word, shift }: BitOffset, values: &[T]) {
        match shift {
            0 => self.rows().zip(values).for_each(|(row, &value)| row[word] = value.into()),
            _ => self.rows().zip(values).for_each(|(row, &value)| row[word] |= value.into() << shift),
        }
    }
}

/// `None` if some string has more than seven bytes. A null becomes the empty string.
fn short_texts(texts: &StringViewArray) -> Option<PoolVec<u64>> {
    let views = bytemuck::cast_slice::<_, [u64; 2]>(texts.views());
    let (mut words, lengths) = vectorized(
        #[inline(always)]
        move || {
            let mut lengths = 0;
            let words = map_reading_ahead(views, |&[low, high]| {
                lengths |= low;
                low >> 32 | high << 32 | low << LENGTH_SHIFT
            });
            (words, lengths)
        },
    );
    fill_nulls(&mut words, texts, 0);
    ((lengths as u32) < 8).then_some(words)
}

/// `None` if some string does not fit its view. A null becomes the empty string.
fn inline_views(texts: &StringViewArray) -> Option<ScalarBuffer<u128>> {
    let mut views = texts.views().clone();
    if texts.null_count() > 0 {
        let mut filled = PoolVec::from_exact(views.iter().copied());
        fill_nulls(&mut filled, texts, 0);
        views = filled.into_scalars();
    }
    (texts.data_buffers().is_empty() || views.iter().fold(true, |all, view| all & view.is_inline())).then_some(views)
}

fn view_of_short_text(word: u64) -> u128 {
    u128::from(word >> LENGTH_SHIFT) | u128::from(word & ((1 << LENGTH_SHIFT) - 1)) << 32
}

/// The words of wide decimals, if all fit 64 bits.
fn narrow_words(array: &ArrayRef) -> Option<PoolVec<u64>> {
    let narrowed = narrow(array.clone());
    (*narrowed.data_type() == DataType::Int64).then(|| words(&narrowed))
}
