//! Builds a string array from bytes of a file, which are checked as UTF-8 once they have all been copied.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::{Buffer, NullBuffer};

use super::input::PADDING;
use crate::data::{INLINE_BYTES, PoolVec, View, text_array, view_bytes};

pub struct UncheckedStrings {
    views: PoolVec<u128>,
    long: PoolVec<u8>,
    long_len: usize,
    /// The union of the inline views, which shows at a glance whether they are all ASCII.
    inline_bits: u128,
}

impl UncheckedStrings {
    /// Makes room for a string of at most each length.
    pub fn new(lengths: impl ExactSizeIterator<Item = usize>) -> Self {
        let views = PoolVec::with_capacity(lengths.len());
        let long_bytes: usize = lengths.map(|len| if len > INLINE_BYTES { len } else { 0 }).sum();
        assert!(u32::try_from(long_bytes).is_ok(), "a view cannot reach past 4 GiB");
        Self { views, long: PoolVec::scratch(long_bytes + PADDING), long_len: 0, inline_bits: 0 }
    }

    /// Adds the first `len` bytes of `padded`, which has [`PADDING`] after them.
    #[inline(always)]
    pub fn push(&mut self, padded: &[u8], len: usize) {
        if len <= INLINE_BYTES {
            let view = view_bytes(padded, len) | len as u128;
            self.inline_bits |= view;
            return self.views.push(view);
        }
        copy_padded(padded, len, &mut self.long[self.long_len..]);
        self.views.push((self.long_len as u128) << 96 | view_bytes(padded, 4) | len as u128);
        self.long_len += len;
    }

    /// Calls `reject` with each row that is not UTF-8, and leaves that row empty.
    pub fn finish(mut self, nulls: Option<NullBuffer>, mut reject: impl FnMut(usize)) -> ArrayRef {
        self.long.truncate(self.long_len);
        let is_ascii = self.inline_bits.to_le_bytes().is_ascii() && self.long.is_ascii();
        let buffers: Arc<[Buffer]> = (self.long_len > 0).then(|| self.long.into_buffer()).into_iter().collect();
        if !is_ascii {
            for (row, view) in self.views.iter_mut().enumerate() {
                if simdutf8::basic::from_utf8(view.text(&buffers)).is_err() {
                    *view = 0;
                    reject(row);
                }
            }
        }
        // SAFETY: `push` made each view from bytes that it copied to the place that the view names, and they are all
        // ASCII or have just been checked one by one.
        unsafe { text_array(self.views.into_scalars(), buffers, nulls) }
    }
}

/// Copies at least `len` bytes. Both sides have [`PADDING`] after those, so a short copy needs no call and no loop.
#[inline(always)]
pub fn copy_padded(from: &[u8], len: usize, to: &mut [u8]) {
    if len <= 16 {
        to[..16].copy_from_slice(&from[..16]);
    } else if len <= PADDING {
        to[..PADDING].copy_from_slice(&from[..PADDING]);
    } else {
        copy_long(&from[..len], &mut to[..len]);
    }
}

/// Out of line, or the compiler merges the short copies with it into one call.
#[inline(never)]
fn copy_long(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}
