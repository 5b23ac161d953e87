//! The delta encodings and the byte stream split. Each page becomes what the plain encoding would have given.

use arrow::array::ArrayRef;
use arrow::buffer::Buffer;

use super::plain::{not_utf8, too_short};
use crate::data::{INLINE_BYTES, Native, PoolVec, text_array, view_of};
use crate::error::Result;
use crate::io::parquet::corrupt;
use crate::io::parquet::runs::read_varint;
use crate::io::parquet::unpack::{unpack, word_at};

/// The header of a run of bit-packed differences.
///
/// ```text
/// | header | block | block | ..        block: | least difference | a width for each miniblock | miniblocks |
/// ```
pub struct Deltas {
    miniblock_values: usize,
    miniblocks: usize,
    count: usize,
    first: i64,
}

impl Deltas {
    /// `None` if it is broken, or has more values than `most`.
    pub fn open(bytes: &mut &[u8], most: usize) -> Option<Self> {
        let mut number = || usize::try_from(read_varint(bytes)?).ok();
        let (block_values, miniblocks, count) = (number()?, number()?, number()?);
        let (miniblock_values, first) = (block_values.checked_div(miniblocks)?, zigzag(read_varint(bytes)?));
        let is_sound = count <= most && miniblock_values > 0 && miniblock_values % 8 == 0;
        is_sound.then_some(Self { miniblock_values, miniblocks, count, first })
    }

    /// Moves past the blocks. `visit` gets each miniblock's least difference, width, number of values, and bytes onwards.
    pub fn walk(&self, bytes: &mut &[u8], mut visit: impl FnMut(i64, usize, usize, &[u8])) -> Option<()> {
        let mut left = self.count.saturating_sub(1);
        while left > 0 {
            let least = zigzag(read_varint(bytes)?);
            for width in bytes.split_off(..self.miniblocks)?.iter().map(|&width| usize::from(width)) {
                let (len, onwards) = (left.min(self.miniblock_values), *bytes);
                if len == 0 {
                    break;
                }
                let needed = (len * width).div_ceil(8);
                if width > 64 || needed > bytes.len() {
                    return None;
                }
                // Some writers do not pad the last one.
                *bytes = &bytes[(self.miniblock_values / 8).saturating_mul(width).min(bytes.len())..];
                visit(least, width, len, onwards);
                left -= len;
            }
        }
        Some(())
    }
}

fn zigzag(word: u64) -> i64 {
    (word >> 1) as i64 ^ -((word & 1) as i64)
}

/// Exactly `count` integers. Sums wrap, so those of 32 bits are the low halves.
fn integers<T: Native>(bytes: &mut &[u8], count: usize, narrow: impl Fn(i64) -> T) -> Result<PoolVec<T>> {
    let broken = || corrupt(format!("a page does not hold the differences of its {count} values"));
    let deltas = Deltas::open(bytes, count).filter(|deltas| deltas.count == count).ok_or_else(broken)?;
    let (mut all, mut value) = (PoolVec::filled(narrow(deltas.first), count), deltas.first);
    let (mut later, mut offsets) =
        (all.get_mut(1..).unwrap_or_default(), PoolVec::scratch(count.min(deltas.miniblock_values)));
    let walked = deltas.walk(bytes, |least, width, len, packed| {
        let slots = later.split_off_mut(..len).expect("the miniblocks have the values after the first");
        let mut next = |offset: u64| {
            value = value.wrapping_add(least).wrapping_add(offset as i64);
            narrow(value)
        };
        match width {
            0 => slots.fill_with(|| next(0)),
            1..=32 => {
                unpack(width, packed, 0, &mut offsets[..len]);
                slots.iter_mut().zip(&*offsets).for_each(|(slot, &offset)| *slot = next(offset.into()));
            }
            _ => slots
                .iter_mut()
                .enumerate()
                .for_each(|(index, slot)| *slot = next(wide_value(packed, index * width, width))),
        }
    });
    walked.ok_or_else(broken).map(|()| all)
}

#[inline]
fn wide_value(packed: &[u8], bit: usize, width: usize) -> u64 {
    let rest = &packed[bit / 8..];
    let window = rest.first_chunk().map(|sixteen| u128::from_le_bytes(*sixteen)).unwrap_or_else(|| {
        let (low, high) = rest.split_at(rest.len().min(8));
        u128::from(word_at(high, 0)) << 64 | u128::from(word_at(low, 0))
    });
    (window >> (bit % 8)) as u64 & u64::MAX >> (64 - width)
}

/// Integers of `width` bytes, which is 4 or 8.
pub fn delta_integers(mut bytes: &[u8], count: usize, width: usize) -> Result<Buffer> {
    match width {
        4 => integers(&mut bytes, count, |value| value as i32).map(PoolVec::into_buffer),
        _ => integers(&mut bytes, count, |value| value).map(PoolVec::into_buffer),
    }
}

/// All the first bytes of the values, then all the second ones, and so on.
pub fn joined_streams(bytes: &[u8], count: usize, width: usize) -> Result<Buffer> {
    fn join<const WIDTH: usize>(bytes: &[u8], joined: &mut [u8]) {
        let values = joined.as_chunks_mut::<WIDTH>().0;
        let streams: [&[u8]; WIDTH] = std::array::from_fn(|stream| &bytes[stream * values.len()..][..values.len()]);
        values
            .iter_mut()
            .enumerate()
            .for_each(|(row, value)| *value = std::array::from_fn(|stream| streams[stream][row]));
    }
    if bytes.len() != count * width {
        return Err(corrupt(format!(
            "expected {count} values of {width} bytes in a page, found {} bytes",
            bytes.len()
        )));
    }
    let mut joined = PoolVec::scratch(bytes.len());
    match width {
        4 => join::<4>(bytes, &mut joined),
        8 => join::<8>(bytes, &mut joined),
        _ => joined.iter_mut().enumerate().for_each(|(at, byte)| *byte = bytes[at % width * count + at / width]),
    }
    Ok(joined.into_buffer())
}

/// All the lengths, and then all the strings.
pub fn strings_after_lengths(page: &Buffer, count: usize) -> Result<ArrayRef> {
    let mut rest = page.as_slice();
    let lengths = integers(&mut rest, count, |len| len as u32)?;
    strings(page.slice(page.len() - rest.len()), &lengths)
}

/// How many bytes each string shares with the one before, and then the rest of each as in [`strings_after_lengths`].
pub fn strings_after_prefixes(mut bytes: &[u8], count: usize) -> Result<ArrayRef> {
    /// Short pieces are copied as a block of this many bytes, which takes no call.
    const BLOCK: usize = 32;
    let shared = integers(&mut bytes, count, |len| len as u32)?;
    let mut lengths = integers(&mut bytes, count, |len| len as u32)?;
    let (mut total, mut suffixes, mut previous) = (0, 0, 0);
    for (len, &shared) in lengths.iter_mut().zip(&*shared) {
        suffixes += *len as usize;
        if shared > previous || suffixes > bytes.len() {
            return Err(too_short());
        }
        *len += shared;
        (total, previous) = (total + *len as usize, *len);
    }
    if u32::try_from(total).is_err() {
        return Err(corrupt(format!("a page has {total} bytes of strings")));
    }
    let (mut texts, mut start, mut end) = (PoolVec::<u8>::scratch(total + BLOCK), 0, 0);
    for (&len, &shared) in lengths.iter().zip(&*shared) {
        let (shared, suffix) = (shared as usize, (len - shared) as usize);
        if shared <= BLOCK {
            texts.copy_within(start..start + BLOCK, end)
        } else {
            texts.copy_within(start..start + shared, end)
        }
        match bytes.first_chunk::<BLOCK>().filter(|_| suffix <= BLOCK) {
            Some(block) => texts[end + shared..][..BLOCK].copy_from_slice(block),
            None => texts[end + shared..][..suffix].copy_from_slice(&bytes[..suffix]),
        }
        (start, end, bytes) = (end, end + shared + suffix, &bytes[suffix..]);
    }
    strings(texts.into_buffer(), &lengths)
}

/// Views of strings that lie end to end.
fn strings(texts: Buffer, lengths: &[u32]) -> Result<ArrayRef> {
    let total = lengths.iter().map(|&len| len as usize).sum();
    let all = simdutf8::basic::from_utf8(texts.get(..total).ok_or_else(too_short)?).map_err(|_| not_utf8())?;
    let (mut end, mut are_whole, mut longest) = (0, true, 0);
    let views = PoolVec::from_exact(lengths.iter().map(|&len| {
        (end, longest) = (end + len as usize, longest.max(len as usize));
        are_whole &= all.is_char_boundary(end);
        view_of(&texts, end - len as usize, len as usize)
    }));
    if !are_whole {
        return Err(not_utf8());
    }
    let buffers = (longest > INLINE_BYTES).then_some(texts).into_iter().collect();
    // SAFETY: each view is inline or lies within the checked text, between two borders of characters.
    Ok(unsafe { text_array(views.into_scalars(), buffers, None) })
}
