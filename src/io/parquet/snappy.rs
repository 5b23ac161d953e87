//! Decompresses Snappy's raw format, on which a scan of a Parquet file spends up to half its time.
//!
//! The work is a chain: where an element starts is known only once the one before it has been decoded. A page of 64-bit
//! numbers is mostly *pairs* of a short literal and a copy that make one number. So vector instructions first work out,
//! for every byte, how long a pair that started there would be, which leaves one load and one addition in the chain.
//!
//! ```text
//! tag's low bits  length                              offset
//! 0 literal       the tag, or 1 to 4 bytes after it   the bytes themselves follow
//! 1 copy          3 bits of the tag, plus 4           3 bits of the tag and 1 byte
//! 2, 3 copy       the tag, plus 1                     2 or 4 bytes
//! ```

use super::runs::read_varint;
use crate::kernels::simd::vectorized;

/// A short element is moved as this many bytes, since a fixed size needs no loop. What follows overwrites the excess.
const BLOCK: usize = 16;
const WORD: usize = size_of::<u64>();
/// The stored bytes that are searched for pairs at a time.
const WINDOW: usize = 512;

/// With the rest of a pair that starts at its end.
type Window = [u8; WINDOW + WORD];

/// For the tag of a copy: its length, and above that the bits of its offset that the tag holds.
static COPIES: [u16; 256] = {
    let (mut table, mut tag) = ([0; 256], 0);
    while tag < 256 {
        table[tag] = if tag % 4 == 1 { (4 + (tag >> 2) % 8) | (tag >> 5) << 8 } else { (tag >> 2) + 1 } as u16;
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
                let (start, sizes) = (read, pair_sizes(window));
                while let Some(&size) = sizes.get(read - start) {
                    if size != 0 {
                        let taken;
                        (taken, filled) = pairs(window, &sizes, read - start, out, filled);
                        read = start + taken;
                        if taken >= WINDOW {
                            break;
                        }
                    }
                    (read, filled) = match short_element(stored, read, out, filled) {
                        Some(after) => after,
                        None => any_element(stored, read, out, filled)?,
                    };
                }
            }
            while read < stored.len() {
                (read, filled) = any_element(stored, read, out, filled)?;
            }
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

/// Takes an element that is short and far from both ends. Returns the new positions.
#[inline(always)]
fn short_element(stored: &[u8], read: usize, out: &mut [u8], filled: usize) -> Option<(usize, usize)> {
    let ahead: &[u8; BLOCK + 1] = stored.get(read..)?.first_chunk()?;
    let out = out.get_mut(..filled + BLOCK)?;
    let word = word_at(ahead, 0);
    if !word.is_multiple_of(4) {
        let (kind, len, offset) = copy_in(word);
        if len > BLOCK || offset < len || offset > filled {
            return None;
        }
        out.copy_within(filled - offset..filled - offset + BLOCK, filled);
        return Some((read + 1 + kind, filled + len));
    }
    let literal = usize::from(word as u8 >> 2) + 1;
    (literal <= BLOCK).then(|| {
        out[filled..].copy_from_slice(&ahead[1..]);
        (read + 1 + literal, filled + literal)
    })
}

/// The kind, length and offset of the copy that `word` starts with. The offset is 0 for kinds 0 and 3.
#[inline(always)]
fn copy_in(word: u64) -> (usize, usize, usize) {
    let (kind, entry) = (word as usize % 4, usize::from(COPIES[usize::from(word as u8)]));
    let after_tag = word >> 8 & 0xffff_00ff_0000 >> (16 * kind) & 0xffff;
    (kind, entry & 0xff, entry & 0xff00 | after_tag as usize)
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
    let (extra, entry) = (1 << (tag % 4 - 1), usize::from(COPIES[usize::from(tag)]));
    let (len, offset) = (entry & 0xff, entry & 0xff00 | number(extra)?);
    let (source, end) = (filled.checked_sub(offset).filter(|_| offset > 0)?, filled + len);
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
