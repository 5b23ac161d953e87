//! Decompresses Snappy's raw format, on which a scan of a Parquet file spends up to half its time.
//!
//! The work is a chain: where an element starts is known only once the one before it has been decoded. A page of 64-bit
//! numbers is mostly *pairs* of a short literal and a copy that make one number. So vector instructions first work out,
//! for every byte, how long a pair that started there would be, which leaves one load and one addition in the chain.
//! In other pages literals and copies of all lengths come mixed, so each is moved alike, with no branch to guess wrong.
//!
//! ```text
//! tag's low bits  length                              offset
//! 0 literal       the tag, or 1 to 4 bytes after it   the bytes themselves follow
//! 1 copy          3 bits of the tag, plus 4           3 bits of the tag and 1 byte
//! 2, 3 copy       the tag, plus 1                     2 or 4 bytes
//! ```

use std::hint::select_unpredictable;
use std::ops::Range;

use super::runs::read_varint;
use crate::kernels::simd::vectorized;

const LONGEST_COPY: usize = 64;
const WORD: usize = size_of::<u64>();
/// The stored bytes that are searched for pairs at a time.
const WINDOW: usize = 512;
/// The stored bytes that are not searched after a window with few pairs.
const UNSEARCHED: usize = 32 * WINDOW;

/// With the rest of a pair that starts at its end.
type Window = [u8; WINDOW + WORD];

/// What a tag says.
#[derive(Clone, Copy)]
struct Element {
    /// The part of the two bytes after the tag that is offset.
    offset_mask: u16,
    /// The tag's own part of it. A short literal has its length here, so that it passes the tests of a copy.
    offset_bits: u16,
    len: u32,
}

static ELEMENTS: [Element; 256] = {
    let (mut table, mut tag) = ([Element { offset_mask: 0, offset_bits: 0, len: 0 }; 256], 0);
    while tag < 256 {
        let (offset_mask, offset_bits, len) = match (tag % 4, tag / 4 + 1) {
            (0, len @ ..=60) => (0, len, len),
            (1, _) => (0xff, tag >> 5 << 8, 4 + tag / 4 % 8),
            (2, len) => (0xffff, 0, len),
            (_, len) => (0, 0, len),
        };
        table[tag] = Element { offset_mask, offset_bits: offset_bits as u16, len: len as u32 };
        tag += 1;
    }
    table
};

/// Fills `out`. `None` if `stored` is broken or holds another number of bytes.
pub fn decompress(mut stored: &[u8], out: &mut [u8]) -> Option<()> {
    (read_varint(&mut stored)? == out.len() as u64).then_some(())?;
    vectorized(
        #[inline(always)]
        || {
            let (mut read, mut filled) = (0, 0);
            while let Some(window) = stored[read..].first_chunk() {
                let (start, sizes, mut paired) = (read, pair_sizes(window), 0);
                while let Some(&size) = sizes.get(read - start) {
                    if size != 0 {
                        let taken;
                        (taken, filled) = pairs(window, &sizes, read - start, out, filled);
                        paired += start + taken - read;
                        read = start + taken;
                        if taken >= WINDOW {
                            break;
                        }
                    }
                    (read, filled) = elements(stored, read..read + 1, out, filled)?;
                }
                if paired < WINDOW / 2 {
                    (read, filled) = elements(stored, read..stored.len().min(read + UNSEARCHED), out, filled)?;
                }
            }
            (_, filled) = elements(stored, read..stored.len(), out, filled)?;
            (filled == out.len()).then_some(())
        },
    )
}

/// The stored size of the pair at each position, or 0 where there is none.
#[inline(always)]
fn pair_sizes(window: &Window) -> [u8; WINDOW] {
    let mut sizes = [0; WINDOW];
    for literal in 1..5 {
        let copies = &window[1 + usize::from(literal)..];
        for ((size, &tag), &copy) in sizes.iter_mut().zip(window).zip(copies) {
            let near = if copy & 0x1f == (4 - literal) << 2 | 1 { literal + 3 } else { 0 };
            let far = if copy == (7 - literal) << 2 | 2 { literal + 4 } else { 0 };
            *size |= if tag == (literal - 1) << 2 { near | far } else { 0 };
        }
    }
    sizes
}

/// Takes pairs until there is none, or one that overlaps itself or lies out of bounds. Returns the new positions.
#[inline(always)]
fn pairs(window: &Window, sizes: &[u8; WINDOW], mut read: usize, out: &mut [u8], mut filled: usize) -> (usize, usize) {
    while let Some(&size @ 1..) = sizes.get(read)
        && let Some((known, rest)) = out.split_at_mut_checked(filled)
        && let Some(place) = rest.first_chunk_mut()
    {
        let word = word_at(window, read);
        // Twice the tag is the literal's length in bits, less one byte.
        let bits = (word as u32).wrapping_mul(2);
        let unused_bits = u32::from(size).wrapping_mul(8).wrapping_neg();
        let copy = (word & u64::MAX.wrapping_shr(unused_bits)).wrapping_shr(bits) >> 16;
        let offset = (copy >> 8 | (copy & 0xe0) << 3) as usize;
        let Some(source) = known.get(filled.wrapping_sub(offset)..).and_then(<[u8]>::first_chunk) else { break };
        // One store, which the next pair's load can take straight from the store buffer.
        let copied = (!0xff_u64).wrapping_shl(bits);
        *place = (word >> 8 & !copied | u64::from_le_bytes(*source) & copied).to_le_bytes();
        (read, filled) = (read + usize::from(size), filled + WORD);
    }
    (read, filled)
}

/// Takes the elements that start in `starts`. Returns the new positions.
#[inline(always)]
fn elements(stored: &[u8], starts: Range<usize>, out: &mut [u8], mut filled: usize) -> Option<(usize, usize)> {
    let mut read = starts.start;
    loop {
        (read, filled) = usual_elements(stored, read..starts.end, out, filled);
        if read >= starts.end {
            return Some((read, filled));
        }
        (read, filled) = any_element(stored, read, out, filled)?;
    }
}

/// The same, until one is long, overlaps itself or is near an end. What follows an element overwrites any excess.
#[inline(always)]
fn usual_elements(stored: &[u8], starts: Range<usize>, out: &mut [u8], mut filled: usize) -> (usize, usize) {
    const HALF: usize = LONGEST_COPY / 2;
    let (mut read, end) = (starts.start, starts.end.min(stored.len().saturating_sub(LONGEST_COPY)));
    let (room, stored, out) = (out.len().saturating_sub(LONGEST_COPY), stored.as_ptr(), out.as_mut_ptr());
    while read < end && filled < room {
        // SAFETY: more than `LONGEST_COPY` bytes follow `read`.
        let (tag, after_tag) = unsafe { (*stored.add(read), *stored.add(read + 1).cast::<[u8; 2]>()) };
        let Element { offset_mask, offset_bits, len } = ELEMENTS[usize::from(tag)];
        let (offset, len) = (usize::from(u16::from_le_bytes(after_tag) & offset_mask | offset_bits), len as usize);
        if offset < len || offset > filled {
            break;
        }
        let (kind, copied) = (usize::from(tag % 4), out.wrapping_add(filled - offset).cast_const());
        let source = select_unpredictable(kind == 0, stored.wrapping_add(read + 1), copied);
        // SAFETY: `LONGEST_COPY` bytes follow the tag, and as many follow `filled`, which a copy's source lies before.
        unsafe {
            std::ptr::copy(source, out.add(filled), HALF);
            if len > HALF {
                std::ptr::copy(source.add(HALF), out.add(filled + HALF), HALF);
            }
        }
        (read, filled) = (read + select_unpredictable(kind == 0, usize::from(tag / 4) + 2, kind + 1), filled + len);
    }
    (read, filled)
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le(bytemuck::pod_read_unaligned(&bytes[at..at + 8]))
}

#[inline(always)]
fn any_element(stored: &[u8], read: usize, out: &mut [u8], filled: usize) -> Option<(usize, usize)> {
    let (&tag, rest) = stored[read..].split_first()?;
    let number =
        |bytes: usize| Some(rest.get(..bytes)?.iter().rev().fold(0, |all, &byte| all << 8 | usize::from(byte)));
    if tag % 4 == 0 {
        let extra = usize::from(tag >> 2).saturating_sub(59);
        let len = if extra == 0 { usize::from(tag >> 2) } else { number(extra)? }.checked_add(1)?;
        out[filled..].get_mut(..len)?.copy_from_slice(rest[extra..].get(..len)?);
        return Some((read + 1 + extra + len, filled + len));
    }
    let (extra, Element { offset_bits, len, .. }) = (1 << (tag % 4 - 1), ELEMENTS[usize::from(tag)]);
    let (len, offset) = (len as usize, usize::from(offset_bits) | number(extra)?);
    let (source, end) = (filled.checked_sub(offset).filter(|_| offset > 0)?, filled + len);
    // That is how a number repeats.
    if matches!(offset, 1 | 2 | 4 | WORD) && filled + LONGEST_COPY <= out.len() {
        let unused_bits = 8 * (WORD - offset);
        let ones = [u64::MAX / 0xff, u64::MAX / 0xffff, u64::MAX / 0xffff_ffff, 1][offset.ilog2() as usize];
        let pattern = (word_at(out, source) & u64::MAX >> unused_bits) * ones;
        out[filled..filled + LONGEST_COPY].as_chunks_mut().0.fill(pattern.to_le_bytes());
        return Some((read + 1 + extra, end));
    }
    let (out, mut done) = (out.get_mut(..end)?, filled);
    // A copy may overlap itself, to repeat a pattern. Each pass doubles what there is to copy from.
    while done < end {
        let step = (done - source).min(end - done);
        out.copy_within(source..source + step, done);
        done += step;
    }
    Some((read + 1 + extra, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_page(random: &mut fastrand::Rng) -> Vec<u8> {
        let mut page = Vec::new();
        for _ in 0..random.usize(..12) {
            let count = random.usize(..200);
            match random.u8(..4) {
                0 => page.extend(std::iter::repeat_with(|| random.u8(..)).take(count * 2)),
                1 => page.extend((0..count as u64).flat_map(|n| (1000 + n).to_le_bytes())),
                2 if count.is_multiple_of(2) => {
                    page.extend(random.u64(..).to_le_bytes()[..1 << (count % 8 / 2)].repeat(count))
                }
                2 => page.extend((0..count).flat_map(|_| random.u64(..1 << 18).to_le_bytes())),
                _ => page.extend(b"repeated again and again"[..random.usize(1..24)].repeat(count / 10)),
            }
        }
        page
    }

    #[test]
    fn agrees_with_the_stock_decoder_on_whole_and_damaged_pages() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..2000 {
            let page = random_page(&mut random);
            let mut stored = snap::raw::Encoder::new().compress_vec(&page).unwrap();
            for _ in 0..round % 3 {
                let at = random.usize(..stored.len());
                stored[at] = random.u8(..);
            }
            let (mut ours, mut stock) = (vec![0; page.len()], vec![0; page.len()]);
            let is_whole = snap::raw::Decoder::new().decompress(&stored, &mut stock).is_ok_and(|len| len == page.len());
            assert_eq!(decompress(&stored, &mut ours).map(|()| ours), is_whole.then_some(stock), "round {round}");
        }
    }

    #[test]
    fn reads_offsets_of_four_bytes_which_the_stock_encoder_never_writes() {
        let stored = [&[30, 1 << 2, b'a', b'b', 7 << 2 | 3, 2, 0, 0, 0, 19 << 2][..], &[b'c'; 20]].concat();
        let mut out = [0; 30];
        decompress(&stored, &mut out).unwrap();
        assert_eq!(&out, b"abababababcccccccccccccccccccc");
    }
}
