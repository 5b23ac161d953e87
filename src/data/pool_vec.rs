//! A vector of plain values in pooled memory, which becomes an Arrow buffer without a copy.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use arrow::array::{ArrayRef, PrimitiveArray};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::ArrowNativeType;
use bytemuck::Pod;

use super::Native;
use super::pool::Block;

/// Like `Vec`, but from the thread's [`BufferPool`](super::BufferPool).
///
/// Its spare capacity is always initialized, so a kernel can take [`scratch`](Self::scratch) space and overwrite it
/// with neither `unsafe` nor a pass that clears it.
pub struct PoolVec<T> {
    /// Invariant: `capacity` initialized, aligned values that `block` owns, and `len <= capacity`.
    start: NonNull<T>,
    len: usize,
    capacity: usize,
    block: Block,
}

// SAFETY: `start` points into `block`, which this value owns alone, as a `Vec` owns its allocation.
unsafe impl<T: Send> Send for PoolVec<T> {}
// SAFETY: as above, and `&self` gives only reads.
unsafe impl<T: Sync> Sync for PoolVec<T> {}

impl<T: Pod> PoolVec<T> {
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    pub fn with_capacity(capacity: usize) -> Self {
        let mut block = Block::new(capacity.saturating_mul(size_of::<T>()));
        let bytes = block.bytes_mut();
        let capacity = bytes.len() / size_of::<T>();
        let values: &mut [T] = bytemuck::cast_slice_mut(&mut bytes[..capacity * size_of::<T>()]);
        Self { start: NonNull::from(values).cast(), len: 0, capacity, block }
    }

    /// `len` arbitrary values, for the caller to overwrite.
    pub fn scratch(len: usize) -> Self {
        let mut values = Self::with_capacity(len);
        values.resize_scratch(len);
        values
    }

    pub fn filled(value: T, len: usize) -> Self {
        let mut values = Self::scratch(len);
        values.fill(value);
        values
    }

    /// Collects in a loop that the compiler can vectorize, which pushing is not.
    #[inline]
    pub fn from_exact(source: impl ExactSizeIterator<Item = T>) -> Self {
        let mut values = Self::scratch(source.len());
        values.iter_mut().zip(source).for_each(|(slot, value)| *slot = value);
        values
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        let position = self.len;
        self.resize_scratch(position + 1);
        self[position] = value;
    }

    #[inline]
    pub fn extend_from_slice(&mut self, more: &[T]) {
        let position = self.len;
        self.resize_scratch(position + more.len());
        self[position..].copy_from_slice(more);
    }

    pub fn resize(&mut self, len: usize, value: T) {
        let kept = self.len.min(len);
        self.resize_scratch(len);
        self[kept..].fill(value);
    }

    /// Sets the length. Values past the old length are arbitrary.
    #[inline]
    pub fn resize_scratch(&mut self, len: usize) {
        if len > self.capacity {
            self.grow(len);
        }
        self.len = len;
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[cold]
    fn grow(&mut self, capacity: usize) {
        let mut grown = Self::with_capacity(capacity.max(2 * self.capacity).max(8));
        grown.extend_from_slice(self);
        *self = grown;
    }

    pub fn into_buffer(self) -> Buffer {
        // SAFETY: by the invariant these bytes are initialized and live as long as the block, which moves into the
        // buffer. Moving a block does not move its memory.
        unsafe { Buffer::from_custom_allocation(self.start.cast(), self.len * size_of::<T>(), Arc::new(self.block)) }
    }

    pub fn into_scalars(self) -> ScalarBuffer<T>
    where
        T: ArrowNativeType,
    {
        self.into_buffer().into()
    }

    pub fn into_array(self, nulls: Option<NullBuffer>) -> ArrayRef
    where
        T: Native,
    {
        Arc::new(PrimitiveArray::<T::Arrow>::new(self.into_scalars(), nulls))
    }
}

impl<T: Pod> Default for PoolVec<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Deref for PoolVec<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the invariant of `start`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for PoolVec<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the invariant of `start`, and `&mut self` is the only way to the block.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl<T: Pod> Extend<T> for PoolVec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, source: I) {
        source.into_iter().for_each(|value| self.push(value));
    }
}

impl<T: Pod> FromIterator<T> for PoolVec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(source: I) -> Self {
        let source = source.into_iter();
        let mut values = Self::with_capacity(source.size_hint().0);
        values.extend(source);
        values
    }
}
