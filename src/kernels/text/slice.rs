//! Parts of strings, as new views on the same bytes.

use arrow::array::{Array, ArrayRef, AsArray, make_view};
use arrow::buffer::NullBuffer;

use crate::data::{Column, INLINE_BYTES, PoolVec, text_array};
use crate::kernels::bits::test_each;
use crate::kernels::elementwise::{broadcast_len, broadcast_nulls};
use crate::kernels::gather::flatten;
use crate::kernels::span::Span;

/// The part of each string that `part_of` picks, or null where it picks none.
#[inline]
pub fn slice_each(array: &ArrayRef, mut part_of: impl FnMut(&str) -> Option<&str>) -> ArrayRef {
    let texts = array.as_string_view();
    let (mut found, mut any_long) = (PoolVec::filled(1_u8, texts.len()), false);
    let mut further_buffers = Vec::new();
    let views = PoolVec::from_exact(texts.views().iter().enumerate().map(|(row, view)| {
        let text = texts.value(row);
        let part = part_of(text).unwrap_or_else(|| {
            found[row] = 0;
            ""
        });
        if part.len() <= INLINE_BYTES {
            return make_view(part.as_bytes(), 0, 0);
        }
        let start = part.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
        assert!(start < text.len() && part.len() <= text.len() - start, "a part lies within its string");
        any_long = true;
        let (buffer, offset) = ((view >> 64) as u32, (view >> 96) as usize + start);
        let Ok(offset) = u32::try_from(offset) else {
            // A string may begin below 4 GiB and end above.
            further_buffers.push(texts.data_buffers()[buffer as usize].slice(offset));
            return make_view(part.as_bytes(), (texts.data_buffers().len() + further_buffers.len() - 1) as u32, 0);
        };
        make_view(part.as_bytes(), buffer, offset)
    }));
    let missing = found.contains(&0).then(|| NullBuffer::new(test_each(&found, |&flag| flag != 0)));
    let buffers = match any_long {
        true if further_buffers.is_empty() => texts.data_buffers().clone(),
        true => texts.data_buffers().iter().cloned().chain(further_buffers).collect(),
        false => Default::default(),
    };
    // SAFETY: each view holds a whole `str`, or names the place of one within the string that the old view named.
    unsafe { text_array(views.into_scalars(), buffers, NullBuffer::union(array.nulls(), missing.as_ref())) }
}

/// As [`slice_each`], for a part that depends on further operands. These stand for `len` rows and have `nulls`.
#[inline]
fn slice_rows(
    texts: &ArrayRef,
    (len, nulls): (usize, Option<NullBuffer>),
    part_of: impl Fn(usize, &str) -> &str,
) -> ArrayRef {
    let texts =
        if texts.len() == len { texts.clone() } else { flatten(&Column::Constant { value: texts.clone(), len }) };
    let mut rows = 0..;
    slice_each(&texts, |text| {
        rows.next().filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))).map(|row| part_of(row, text))
    })
}

pub fn substrings(texts: &ArrayRef, span: &Span) -> ArrayRef {
    let len = broadcast_len(texts.len(), span.rows());
    slice_rows(texts, (len, span.nulls(len)), |row, text| {
        let chars = span.within(row, char_count(text));
        substring(text, chars.start, chars.len())
    })
}

/// Each string without what `strip` takes from it, given its affix.
#[inline]
pub fn strip(
    texts: &ArrayRef,
    affixes: &ArrayRef,
    strip: impl for<'a> Fn(&'a str, &str) -> Option<&'a str>,
) -> ArrayRef {
    let (len, affixes) = (broadcast_len(texts.len(), affixes.len()), affixes.as_string_view());
    slice_rows(texts, (len, broadcast_nulls(affixes, len)), |row, text| {
        strip(text, affixes.value(row.min(affixes.len() - 1))).unwrap_or(text)
    })
}

pub fn char_counts(array: &ArrayRef) -> ArrayRef {
    let texts = array.as_string_view();
    PoolVec::from_exact((0..texts.len()).map(|row| char_count(texts.value(row)) as i64))
        .into_array(texts.nulls().cloned())
}

#[inline]
pub(super) fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// At most `count` characters, after the first `skipped`.
pub fn substring(text: &str, skipped: usize, count: usize) -> &str {
    let rest = &text[bytes_of_chars(text, skipped)..];
    &rest[..bytes_of_chars(rest, count)]
}

#[inline]
fn bytes_of_chars(text: &str, count: usize) -> usize {
    match text.as_bytes().get(..count) {
        None => text.len(),
        Some(head) if head.is_ascii() => count,
        Some(_) => text.char_indices().nth(count).map_or(text.len(), |(position, _)| position),
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
mod tests {
    use arrow::buffer::Buffer;

    use super::*;

    #[test]
    fn a_part_may_start_past_4_gib_of_its_buffer() {
        let (text, start) = ("the first part, and then the second part", u32::MAX as usize - 4);
        // Pages that are never touched take no memory.
        let mut bytes = vec![0_u8; start + text.len()];
        bytes[start..].copy_from_slice(text.as_bytes());
        let views = vec![make_view(text.as_bytes(), 0, start as u32)];
        // SAFETY: the one view names the string that was just copied there.
        let array = unsafe { text_array(views.into(), [Buffer::from_vec(bytes)].into(), None) };
        let parts = slice_each(&array, |text| text.get(16..));
        assert_eq!(parts.as_string_view().value(0), "and then the second part");
    }
}
