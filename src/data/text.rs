//! String views, and a builder of string arrays in pooled memory.
//!
//! ```text
//! up to 12 bytes:  | length: u32 | the bytes, then zeros                       |
//! longer:          | length: u32 | first 4 bytes | buffer: u32 | offset: u32   |
//! ```

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};

use super::{PoolVec, prefetch};

/// The longest string that lies wholly inside its view.
pub const INLINE_BYTES: usize = 12;

/// Reads the parts of a string view.
pub trait View {
    fn text_len(&self) -> usize;

    #[inline]
    fn is_inline(&self) -> bool {
        self.text_len() <= INLINE_BYTES
    }

    /// The string, given the data buffers of the array that holds this view.
    fn text<'a>(&'a self, buffers: &'a [Buffer]) -> &'a [u8];

    /// Starts to load the string.
    fn prefetch_text(&self, buffers: &[Buffer]);
}

impl View for u128 {
    #[inline]
    fn text_len(&self) -> usize {
        *self as u32 as usize
    }

    #[inline]
    fn text<'a>(&'a self, buffers: &'a [Buffer]) -> &'a [u8] {
        if self.is_inline() {
            &bytemuck::bytes_of(self)[4..4 + self.text_len()]
        } else {
            let offset = (*self >> 96) as usize;
            &buffers[(*self >> 64) as u32 as usize][offset..offset + self.text_len()]
        }
    }

    #[inline(always)]
    fn prefetch_text(&self, buffers: &[Buffer]) {
        // Short and long strings come mixed, so a short one asks for the start of the first buffer.
        let view = std::hint::select_unpredictable(self.is_inline(), 0, *self);
        if let Some(buffer) = buffers.get((view >> 64) as u32 as usize) {
            prefetch_within(buffer, view);
        }
    }
}

#[inline(always)]
fn prefetch_within(buffer: &[u8], view: u128) {
    let offset = (view >> 96) as usize;
    [offset, offset + view.text_len() / 2, offset + view.text_len()].into_iter().for_each(|at| prefetch(buffer, at));
}

/// For strings that are too long for their views. Most are short enough that a call would cost more than comparing.
#[inline(always)]
pub fn are_same_long_texts(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() || a.len() > 32 {
        return a == b;
    }
    let word_at = |text: &[u8], at: usize| bytemuck::pod_read_unaligned::<u64>(&text[at..at + 8]);
    let places = (0..4).map(|word| (8 * word).min(a.len() - 8));
    places.fold(0, |differences, at| differences | (word_at(a, at) ^ word_at(b, at))) == 0
}

/// A string array that is not validated again.
///
/// # Safety
/// Every view, at null positions too, must be well formed and lead to valid UTF-8 within `buffers`.
pub unsafe fn text_array(views: ScalarBuffer<u128>, buffers: Arc<[Buffer]>, nulls: Option<NullBuffer>) -> ArrayRef {
    if cfg!(debug_assertions) {
        return Arc::new(StringViewArray::new(views, buffers, nulls));
    }
    // SAFETY: the caller's promise. Validating costs more than the kernels that move views.
    Arc::new(unsafe { StringViewArray::new_unchecked(views, buffers, nulls) })
}

/// The first `len` bytes of a `window` of 16 or more, up to [`INLINE_BYTES`] of them, at their place in a view.
///
/// It is one load and a mask, where a copy of `len` bytes would be a call.
#[inline(always)]
pub fn view_bytes(window: &[u8], len: usize) -> u128 {
    const MASKS: [u128; INLINE_BYTES + 1] = {
        let (mut masks, mut len) = ([0; INLINE_BYTES + 1], 1);
        while len <= INLINE_BYTES {
            masks[len] = ((1 << (8 * len)) - 1) << 32;
            len += 1;
        }
        masks
    };
    u128::from_le(bytemuck::pod_read_unaligned(&window[..16])) << 32 & MASKS[len]
}

/// The view of a string in `bytes`, which is the first buffer of its array and shorter than 4 GiB.
#[inline]
pub fn view_of(bytes: &[u8], offset: usize, len: usize) -> u128 {
    match bytes[offset..].first_chunk::<16>() {
        Some(window) => {
            // Short and long strings come mixed.
            let (kept, place) = std::hint::select_unpredictable(len <= INLINE_BYTES, (len, 0), (4, offset));
            (place as u128) << 96 | view_bytes(window, kept) | len as u128
        }
        None => make_view(&bytes[offset..offset + len], 0, offset as u32),
    }
}

/// Overlapping loads stand in for a branch on the length, which would be guessed wrong for every other word of a text.
#[inline(always)]
fn inline_view(text: &[u8]) -> u128 {
    let len = text.len();
    let bytes = match len {
        0 => 0,
        1..4 => [0, len / 2, len - 1].into_iter().fold(0, |bytes, at| bytes | u128::from(text[at]) << (8 * at)),
        _ => [0, 4, 8].into_iter().fold(0, |bytes, wanted| {
            let at = wanted.min(len - 4);
            let four = u64::from(u32::from_le(bytemuck::pod_read_unaligned(&text[at..at + 4])));
            bytes | u128::from(four >> (8 * (wanted - at).min(4))) << (8 * wanted)
        }),
    };
    len as u128 | bytes << 32
}

/// Builds a string array by copying each string.
#[derive(Default)]
pub struct TextBuilder {
    views: PoolVec<u128>,
    full: Vec<Buffer>,
    open: PoolVec<u8>,
}

impl TextBuilder {
    /// Keeps offsets within 32 bits, and bounds the copying when a buffer grows.
    const BUFFER_BYTES: usize = 1 << 20;

    pub fn with_capacity(rows: usize) -> Self {
        Self { views: PoolVec::with_capacity(rows), ..Self::default() }
    }

    /// # Panics
    /// If the string has 4 GiB or more, which a view cannot express.
    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        if text.len() <= INLINE_BYTES {
            return self.views.push(inline_view(text.as_bytes()));
        }
        self.push_long(text);
    }

    #[inline]
    fn push_long(&mut self, text: &str) {
        assert!(u32::try_from(text.len()).is_ok(), "a string must be shorter than 4 GiB");
        if self.open.len() + text.len() > Self::BUFFER_BYTES {
            self.close_buffer();
        }
        let prefix = u32::from_le(bytemuck::pod_read_unaligned(&text.as_bytes()[..4]));
        let place = (self.open.len() as u128) << 32 | self.full.len() as u128;
        self.views.push(place << 64 | u128::from(prefix) << 32 | text.len() as u128);
        self.open.extend_from_slice(text.as_bytes());
    }

    pub fn len(&self) -> usize {
        self.views.len()
    }

    #[inline]
    pub fn views(&self) -> &[u128] {
        &self.views
    }

    /// The string of one of its views that is not inline.
    #[inline]
    pub fn long_text(&self, view: u128) -> &[u8] {
        &self.buffer_of(view)[(view >> 96) as usize..][..view.text_len()]
    }

    #[inline]
    pub fn prefetch_text(&self, view: &u128) {
        if !view.is_inline() {
            prefetch_within(self.buffer_of(*view), *view);
        }
    }

    #[inline]
    fn buffer_of(&self, view: u128) -> &[u8] {
        self.full.get((view >> 64) as u32 as usize).map_or(&*self.open, Buffer::as_slice)
    }

    pub fn finish(mut self, nulls: Option<NullBuffer>) -> ArrayRef {
        self.close_buffer();
        // SAFETY: `push` made every view from a `str` that it copied to the place that the view names.
        unsafe { text_array(self.views.into_scalars(), self.full.into(), nulls) }
    }

    fn close_buffer(&mut self) {
        if !self.open.is_empty() {
            self.full.push(std::mem::take(&mut self.open).into_buffer());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_strings_differ_in_any_one_byte() {
        for len in INLINE_BYTES + 1..40 {
            let text = vec![b'a'; len];
            assert!(are_same_long_texts(&text, &text.clone()) && !are_same_long_texts(&text, &vec![b'a'; len + 1]));
            for at in 0..len {
                assert!(!are_same_long_texts(&text, &[&text[..at], b"b", &text[at + 1..]].concat()));
            }
        }
    }

    #[test]
    fn a_short_string_gets_the_view_that_arrow_gives_it() {
        for len in 0..=INLINE_BYTES {
            let text = &b"\xff123\x80567\xfe9ab"[..len];
            assert_eq!(inline_view(text), make_view(text, 0, 0));
        }
    }
}
