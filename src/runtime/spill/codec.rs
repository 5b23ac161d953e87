//! A chunk as the bytes of its buffers, laid out so that reading it back copies nothing.
//!
//! Each buffer is its length and then its bytes, both padded to the alignment of any value. An array is its validity,
//! which is empty if it has no nulls, and then:
//!
//! ```text
//! numbers, flags:  | values  |
//! strings:         | views   | the bytes of the long ones |
//! lists:           | offsets | an array for each leaf     |
//! ```

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::DataType;

use crate::data::{Chunk, Native, PoolVec, View, bool_array, text_array, values, with_native};
use crate::kernels::gather::flatten;
use crate::kernels::list::ListParts;

const ALIGNMENT: usize = size_of::<u128>();
/// A view's offset has 32 bits, so the strings are seen through a buffer that starts at every multiple of this.
const WINDOW_BYTES: usize = 1 << 31;

/// Returns the types that [`decode`] needs.
pub(super) fn encode(chunk: &Chunk, bytes: &mut PoolVec<u8>) -> Vec<DataType> {
    let encode_column = |column| {
        let array = flatten(&column);
        put_array(&array, bytes);
        array.data_type().clone()
    };
    chunk.columns().map(encode_column).collect()
}

/// # Safety
/// `bytes` must be what [`encode`] wrote for a chunk of these types and rows, since strings are not checked.
pub(super) unsafe fn decode(mut bytes: Buffer, types: &[DataType], rows: usize) -> Chunk {
    // SAFETY: the caller's promise, and the arrays are taken in the order in which they were put.
    Chunk::from_arrays(types.iter().map(|ty| unsafe { take_array(&mut bytes, ty, rows) }), rows)
}

/// Encodes arrays of one length and decodes them again, for a benchmark.
pub fn spill_round_trip(arrays: &[ArrayRef]) -> Vec<ArrayRef> {
    let chunk = Chunk::from_arrays(arrays.iter().cloned(), arrays[0].len());
    let mut bytes = PoolVec::with_capacity(crate::kernels::size::bytes_of(&chunk) / 8 * 9);
    let types = encode(&chunk, &mut bytes);
    // SAFETY: they were just encoded.
    unsafe { decode(bytes.into_buffer(), &types, chunk.len()) }.sources().cloned().collect()
}

fn put_array(array: &ArrayRef, bytes: &mut PoolVec<u8>) {
    let validity = array.nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| nulls.inner().sliced());
    put(validity.as_deref().unwrap_or_default(), bytes);
    with_native!(array.data_type(),
        T => put(bytemuck::cast_slice(values::<T>(array)), bytes),
        DataType::Boolean => put(&array.as_boolean().values().sliced(), bytes),
        DataType::LargeList(_) => {
            let lists = ListParts::of(array);
            put(bytemuck::cast_slice(&lists.offsets), bytes);
            lists.leaves.iter().for_each(|leaf| put_array(leaf, bytes));
        },
        _ => put_texts(array.as_string_view(), bytes)
    );
}

fn put_texts(texts: &StringViewArray, bytes: &mut PoolVec<u8>) {
    let buffers = texts.data_buffers();
    let long_bytes = if buffers.is_empty() { 0 } else { texts.total_buffer_bytes_used() };
    let views = bytes.len() + ALIGNMENT;
    put(bytemuck::cast_slice(texts.views()), bytes);
    let long = add_buffer(long_bytes, bytes);
    if long_bytes == 0 {
        return;
    }
    let (front, long) = bytes.split_at_mut(long);
    let mut filled = 0;
    for view in bytemuck::cast_slice_mut::<_, u128>(&mut front[views..]).iter_mut().take(texts.len()) {
        if !view.is_inline() {
            long[filled..][..view.text_len()].copy_from_slice(view.text(buffers));
            let (window, offset) = ((filled / WINDOW_BYTES) as u128, (filled % WINDOW_BYTES) as u128);
            *view = u128::from(*view as u64) | window << 64 | offset << 96;
            filled += view.text_len();
        }
    }
}

fn put(buffer: &[u8], bytes: &mut PoolVec<u8>) {
    let start = add_buffer(buffer.len(), bytes);
    bytes[start..][..buffer.len()].copy_from_slice(buffer);
}

/// Returns where the caller is to write it.
fn add_buffer(len: usize, bytes: &mut PoolVec<u8>) -> usize {
    bytes.extend_from_slice(bytemuck::bytes_of(&(len as u128)));
    let start = bytes.len();
    bytes.resize_scratch(start + len.next_multiple_of(ALIGNMENT));
    start
}

fn take(bytes: &mut Buffer) -> Buffer {
    let len = bytemuck::pod_read_unaligned::<u128>(&bytes[..ALIGNMENT]) as usize;
    let buffer = bytes.slice_with_length(ALIGNMENT, len);
    bytes.advance(ALIGNMENT + len.next_multiple_of(ALIGNMENT));
    buffer
}

/// # Safety
/// `bytes` must start with what [`put_array`] wrote for an array of this type and length.
unsafe fn take_array(bytes: &mut Buffer, ty: &DataType, rows: usize) -> ArrayRef {
    let validity = take(bytes);
    let nulls = (!validity.is_empty()).then(|| NullBuffer::new(BooleanBuffer::new(validity, 0, rows)));
    with_native!(ty,
        T => std::sync::Arc::new(arrow::array::PrimitiveArray::<<T as Native>::Arrow>::new(take(bytes).into(), nulls)),
        DataType::Boolean => bool_array(BooleanBuffer::new(take(bytes), 0, rows), nulls),
        DataType::LargeList(item) => {
            let DataType::Struct(leaves) = item.data_type() else { unreachable!("a list's items are a struct") };
            let offsets = ScalarBuffer::<i64>::from(take(bytes));
            let items = offsets[rows] as usize;
            // SAFETY: `put_array` wrote the leaves after the offsets.
            let leaves = leaves.iter().map(|leaf| unsafe { take_array(bytes, leaf.data_type(), items) }).collect();
            ListParts { offsets, leaves, nulls }.into_array()
        },
        _ => {
            let (views, long) = (take(bytes), take(bytes));
            let windows = (0..long.len()).step_by(WINDOW_BYTES).map(|start| long.slice(start)).collect();
            // SAFETY: `put_texts` made these views and strings of a valid array.
            unsafe { text_array(views.into(), windows, nulls) }
        }
    )
}
