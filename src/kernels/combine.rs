//! Makes one array of many, with the rows end to end or each at a place of its own.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanBufferBuilder, StringViewArray};
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::DataType;
use bytemuck::Pod;
use hashbrown::HashMap;

use super::cache::prefetch_next_line;
use super::decimal_width::widen;
use super::gather::flatten;
use super::list::{ListParts, gather_lists};
use super::workers::{ThisThread, Workers, split_mut};
use crate::data::{Chunk, Field, PoolVec, View, bool_array, null_array, text_array, values, with_native};
use crate::error::{Error, ErrorKind, Result};

/// The chunks end to end, as flat columns.
pub fn concat_chunks(chunks: &[Chunk], fields: &[Field], workers: &impl Workers) -> Result<Chunk> {
    let rows = chunks.iter().map(Chunk::len).sum();
    if rows >= u32::MAX as usize {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("{rows} rows must be held as one table; the limit is 2^32 - 2"),
        )
        .with_help("use a key with more distinct values, or a repartition hint for a join"));
    }
    let concat_column = |(column, field): (usize, &Field)| match chunks {
        [] => Ok(null_array(&field.ty, 0)),
        _ => combine(&parts_of(chunks, column), None, workers),
    };
    Ok(Chunk::from_arrays(fields.iter().enumerate().map(concat_column).collect::<Result<Vec<_>>>()?, rows))
}

/// At least one small chunk, end to end.
pub fn join_chunks(chunks: &[Chunk]) -> Result<Chunk> {
    let arrays = (0..chunks[0].width()).map(|column| concat(&parts_of(chunks, column)));
    Ok(Chunk::from_arrays(arrays.collect::<Result<Vec<_>>>()?, chunks.iter().map(Chunk::len).sum()))
}

/// At least one array, end to end.
pub fn concat(parts: &[ArrayRef]) -> Result<ArrayRef> {
    combine(parts, None, &ThisThread)
}

/// The rows of at least one chunk, with the `i`th of them all at `places[i]`.
///
/// Unlike a gather this reads in order, so it is fast when the places form a few rising runs, as those of buckets do.
pub fn scatter_chunks(chunks: &[Chunk], places: &BucketOrder) -> Result<Chunk> {
    let arrays = (0..chunks[0].width()).map(|column| combine(&parts_of(chunks, column), Some(places), &ThisThread));
    Ok(Chunk::from_arrays(arrays.collect::<Result<Vec<_>>>()?, places.of_row.len()))
}

/// A permutation that brings the rows of each bucket together and keeps their order.
pub struct BucketOrder {
    of_row: PoolVec<u32>,
    /// Where each bucket starts, and then where the last one ends.
    starts: Vec<u32>,
}

impl BucketOrder {
    pub fn new<B: Copy + Into<u32>>(bucket_of_row: &[B], buckets: usize) -> Self {
        let mut starts = vec![0_u32; buckets + 1];
        bucket_of_row.iter().for_each(|&bucket| starts[bucket.into() as usize + 1] += 1);
        (0..buckets).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
        let mut next = starts.clone();
        let of_row = PoolVec::from_exact(bucket_of_row.iter().map(|&bucket| {
            let place = &mut next[bucket.into() as usize];
            *place += 1;
            *place - 1
        }));
        Self { of_row, starts }
    }

    /// The places of each bucket.
    pub fn ranges(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    /// The items, one per row, each at its row's place.
    pub fn arrange<T: Pod>(&self, items: impl Iterator<Item = T>) -> PoolVec<T> {
        let mut arranged = PoolVec::scratch(self.of_row.len());
        let slots = &mut *arranged;
        items.zip(&*self.of_row).for_each(|(item, &place)| slots[place as usize] = item);
        arranged
    }
}

fn parts_of(chunks: &[Chunk], column: usize) -> Vec<ArrayRef> {
    chunks.iter().map(|chunk| flatten(&chunk.column(column))).collect()
}

fn combine(parts: &[ArrayRef], places: Option<&BucketOrder>, workers: &impl Workers) -> Result<ArrayRef> {
    if let ([only], None) = (parts, places) {
        return Ok(only.clone());
    }
    if parts.iter().any(|part| part.data_type() != parts[0].data_type()) {
        return combine(&parts.iter().map(widen).collect::<Vec<_>>(), places, workers);
    }
    let nulls = combine_nulls(parts, places);
    Ok(with_native!(parts[0].data_type(),
        T => {
            let slices = parts.iter().map(|part| (values::<T>(part), |value| value)).collect();
            combine_values(slices, places, workers)?.into_array(nulls)
        },
        DataType::Boolean => {
            bool_array(combine_bits(parts.iter().map(|part| part.as_boolean().values().clone()), places), nulls)
        },
        DataType::LargeList(_) => combine_lists(parts, places, workers)?,
        _ => {
            let trimmed: Vec<_> = parts.iter().map(without_idle_buffers).collect();
            let texts: Vec<_> = trimmed.iter().map(|part| part.as_string_view()).collect();
            let (buffers, renumberings) = merge_buffers(&texts);
            let slices = texts.iter().zip(&renumberings);
            let slices = slices.map(|(part, new)| (&**part.views(), |view| renumber(view, |old| new[old as usize])));
            let views = combine_values(slices.collect(), places, workers)?.into_scalars();
            // SAFETY: `places` is a permutation, so every view is written. Each comes from a valid array, and still
            // names its own buffer under the new number.
            unsafe { text_array(views, buffers, nulls) }
        }
    ))
}

fn combine_lists(parts: &[ArrayRef], places: Option<&BucketOrder>, workers: &impl Workers) -> Result<ArrayRef> {
    let nulls = combine_nulls(parts, None);
    let parts: Vec<_> = parts.iter().map(|part| ListParts::of(part)).collect();
    let (mut offsets, mut before) = (PoolVec::filled(0, 1 + parts.iter().map(ListParts::rows).sum::<usize>()), 0);
    for (ends, part) in split_mut(&mut offsets[1..], parts.iter().map(ListParts::rows)).into_iter().zip(&parts) {
        ends.iter_mut().zip(&part.offsets[1..]).for_each(|(end, offset)| *end = before + offset);
        before += part.items() as i64;
    }
    let leaf =
        |leaf: usize| combine(&Vec::from_iter(parts.iter().map(|part| part.leaves[leaf].clone())), None, workers);
    let leaves = (0..parts[0].leaves.len()).map(leaf).collect::<Result<_>>()?;
    let lists = ListParts { offsets: offsets.into_scalars(), leaves, nulls }.into_array();
    let Some(places) = places.filter(|_| before > 0 || lists.null_count() > 0) else { return Ok(lists) };
    Ok(gather_lists(&lists, &places.arrange(0..lists.len() as u32), None))
}

fn combine_nulls(parts: &[ArrayRef], places: Option<&BucketOrder>) -> Option<NullBuffer> {
    parts.iter().any(|part| part.null_count() > 0).then(|| {
        let validity = |part: &ArrayRef| part.nulls().cloned().unwrap_or_else(|| NullBuffer::new_valid(part.len()));
        combine_bits(parts.iter().map(|part| validity(part).into_inner()), places).into()
    })
}

/// Each part comes with a function that its values pass through.
fn combine_values<T: Pod + Send + Sync>(
    parts: Vec<(&[T], impl Fn(T) -> T + Send)>,
    places: Option<&BucketOrder>,
    workers: &impl Workers,
) -> Result<PoolVec<T>> {
    let mut combined = PoolVec::scratch(parts.iter().map(|(part, _)| part.len()).sum());
    let slots = &mut *combined;
    if let Some(places) = places {
        let mut places = &*places.of_row;
        for (part, convert) in parts {
            let (here, later) = places.split_at(part.len());
            for (&value, &place) in part.iter().zip(here) {
                prefetch_next_line(slots, place as usize);
                slots[place as usize] = convert(value);
            }
            places = later;
        }
    } else {
        let pieces = split_mut(slots, parts.iter().map(|(part, _)| part.len()));
        workers.map(pieces.into_iter().zip(parts).collect(), |(piece, (part, convert))| {
            piece.iter_mut().zip(part).for_each(|(slot, &value)| *slot = convert(value));
            Ok(())
        })?;
    }
    Ok(combined)
}

fn combine_bits(parts: impl Iterator<Item = BooleanBuffer>, places: Option<&BucketOrder>) -> BooleanBuffer {
    let mut builder = BooleanBufferBuilder::new(0);
    parts.for_each(|part| builder.append_buffer(&part));
    let bits = builder.finish();
    let Some(places) = places else { return bits };
    let bytes = places.arrange(bits.iter().map(u8::from));
    BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] != 0)
}

/// A few rows may carry the buffers of a whole set. If each exchange passed those on, its work would be quadratic.
fn without_idle_buffers(part: &ArrayRef) -> Cow<'_, ArrayRef> {
    /// Listing a buffer costs a fraction of finding out that a row uses it.
    const MOST_BUFFERS_PER_ROW: usize = 4;
    const FEW_BUFFERS: usize = 64;
    let texts = part.as_string_view();
    if texts.data_buffers().len() <= FEW_BUFFERS.max(MOST_BUFFERS_PER_ROW * texts.len()) {
        return Cow::Borrowed(part);
    }
    let (mut used, mut numbers) = (Vec::new(), HashMap::new());
    let mut number = |old: u32| {
        *numbers.entry(old).or_insert_with(|| {
            used.push(texts.data_buffers()[old as usize].clone());
            used.len() as u32 - 1
        })
    };
    let views = PoolVec::from_exact(texts.views().iter().map(|&view| renumber(view, &mut number)));
    // SAFETY: each view comes from a valid array, and still names its own buffer under the new number.
    Cow::Owned(unsafe { text_array(views.into_scalars(), used.into(), texts.nulls().cloned()) })
}

/// The distinct data buffers of some arrays, and for each array the new numbers of its own.
fn merge_buffers(parts: &[&StringViewArray]) -> (Arc<[Buffer]>, Vec<Arc<[u32]>>) {
    let mut merged = Vec::new();
    let mut by_address = HashMap::new();
    let mut by_list = HashMap::new();
    let mut number = |buffer: &Buffer| {
        *by_address.entry((buffer.as_ptr(), buffer.len())).or_insert_with(|| {
            merged.push(buffer.clone());
            merged.len() as u32 - 1
        })
    };
    let renumberings = parts.iter().map(|part| {
        let list = part.data_buffers();
        by_list.entry(Arc::as_ptr(list)).or_insert_with(|| list.iter().map(&mut number).collect::<Arc<_>>()).clone()
    });
    let renumberings = renumberings.collect();
    (merged.into(), renumberings)
}

#[inline]
fn renumber(view: u128, number: impl FnOnce(u32) -> u32) -> u128 {
    if view.is_inline() {
        return view;
    }
    let old = (view >> 64) as u32;
    view ^ (u128::from(old ^ number(old)) << 64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_rows_leave_the_buffers_of_the_others_behind() {
        let text = |row: usize| (row != 501).then(|| format!("a string with a buffer of its own, {row}"));
        let one_row = |row| Arc::new(StringViewArray::from_iter([text(row)])) as ArrayRef;
        let all = concat(&Vec::from_iter((0..1000).map(one_row))).unwrap();
        let few = concat(&[all.slice(900, 2), all.slice(500, 3), all.slice(901, 1)]).unwrap();
        assert_eq!(*few.as_string_view(), StringViewArray::from_iter([900, 901, 500, 501, 502, 901].map(text)));
        assert_eq!(few.as_string_view().data_buffers().len(), 4);
    }
}
