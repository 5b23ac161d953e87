//! Parts of strings, as new views on the same bytes.

use arrow::array::{Array, ArrayRef, AsArray, make_view};
use arrow::buffer::NullBuffer;

use crate::data::{INLINE_BYTES, PoolVec, text_array};
use crate::kernels::bits::test_each;

/// The part of each string that `part_of` picks, or null where it picks none.
#[inline]
pub fn slice_each(array: &ArrayRef, mut part_of: impl FnMut(&str) -> Option<&str>) -> ArrayRef {
    let texts = array.as_string_view();
    let (mut found, mut any_long) = (PoolVec::filled(1_u8, texts.len()), false);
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
        make_view(part.as_bytes(), (view >> 64) as u32, (view >> 96) as u32 + start as u32)
    }));
    let missing = found.contains(&0).then(|| NullBuffer::new(test_each(&found, |&flag| flag != 0)));
    let buffers = if any_long { texts.data_buffers().clone() } else { Default::default() };
    // SAFETY: each view holds a whole `str`, or names the place of one within the string that the old view named.
    unsafe { text_array(views.into_scalars(), buffers, NullBuffer::union(array.nulls(), missing.as_ref())) }
}

pub fn char_counts(array: &ArrayRef) -> ArrayRef {
    let texts = array.as_string_view();
    let count = |text: &str| if text.is_ascii() { text.len() } else { text.chars().count() } as i64;
    PoolVec::from_exact((0..texts.len()).map(|row| count(texts.value(row)))).into_array(texts.nulls().cloned())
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
