//! Parquet's hybrid of run-length encoding and bit-packing, which holds levels, dictionary codes and booleans.
//!
//! ```text
//! repeated: | varint: count * 2      | the value, in whole bytes                           |
//! packed:   | varint: groups * 2 + 1 | groups of 8 values of `width` bits, lowest bit first |
//! ```

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::{BooleanBuffer, Buffer};

use super::corrupt;
use super::unpack::{GROUP, unpack, word_at};
use crate::data::PoolVec;
use crate::error::Result;
use crate::kernels::bits::test_each;
use crate::kernels::simd::vectorized;

/// A position in a sequence of runs.
#[derive(Clone)]
pub struct RunDecoder {
    bytes: Buffer,
    width: usize,
    next_header: usize,
    run: Run,
    left_in_run: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// The byte at which the run starts, and how many of its values are behind us.
    Packed {
        start: usize,
        taken: usize,
    },
}

impl RunDecoder {
    pub fn new(bytes: Buffer, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(corrupt(format!("expected codes of at most 32 bits, found {width}")));
        }
        Ok(Self { bytes, width: width.into(), next_header: 0, run: Run::Repeated(0), left_in_run: 0 })
    }

    /// Fills `out` with the next values.
    pub fn read(&mut self, mut out: &mut [u32]) -> Result<()> {
        vectorized(
            #[inline(always)]
            move || {
                while !out.is_empty() {
                    let (run, len) = self.advance(out.len())?;
                    match run {
                        Run::Repeated(value) => out[..len].fill(value),
                        Run::Packed { start, taken } => {
                            unpack(self.width, &self.bytes[start..], taken, &mut out[..len])
                        }
                    }
                    let len = len + self.read_short_repeats(&mut out[len..]);
                    out = &mut out[len..];
                }
                Ok(())
            },
        )
    }

    /// Takes short repeats while `out` has room to write each as if it were the longest. Returns their values' number.
    #[inline(always)]
    fn read_short_repeats(&mut self, out: &mut [u32]) -> usize {
        const LONGEST: usize = 32;
        let (bytes, value_bytes) = (self.bytes.as_slice(), self.width.div_ceil(8));
        let (mut position, mut filled, mask) = (self.next_header, 0, (1 << (8 * value_bytes)) - 1);
        while let Some(slots) = out[filled..].first_chunk_mut::<LONGEST>()
            && let Some(&run @ [header, ..]) = bytes.get(position..).and_then(<[u8]>::first_chunk::<8>)
            && header % 2 == 0
            && usize::from(header / 2) <= LONGEST
        {
            *slots = [(u64::from_le_bytes(run) >> 8 & mask) as u32; LONGEST];
            (position, filled) = (position + 1 + value_bytes, filled + usize::from(header / 2));
        }
        self.next_header = position;
        filled
    }

    pub fn skip(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            count -= self.advance(count)?.1;
        }
        Ok(())
    }

    /// The first `count` values of runs whose width is 1, or `None` if a single run says that all are set.
    pub fn bits(bytes: Buffer, count: usize) -> Result<Option<BooleanBuffer>> {
        /// With the bits that wait for their byte to fill, so many fit a word.
        const STEP: usize = 56;
        let mut runs = Self::new(bytes.clone(), 1)?;
        let (mut bits, mut filled, mut waiting) = (PoolVec::new(), 0, 0);
        while filled < count {
            let (run, len) = runs.advance(count - filled)?;
            match run {
                Run::Repeated(1) if len == count => return Ok(None),
                Run::Repeated(other @ 2..) => return Err(corrupt(format!("expected a bit, found {other}"))),
                _ => bits.resize_scratch((filled + len) / 8 + size_of::<u64>()),
            }
            for done in (0..len).step_by(STEP) {
                let word = match run {
                    Run::Repeated(bit) => u64::from(bit).wrapping_neg(),
                    Run::Packed { start, .. } => word_at(&bytes, start + done / 8),
                };
                let (step, used) = (STEP.min(len - done), filled % 8);
                let word = waiting | (word & ((1 << step) - 1)) << used;
                bits[filled / 8..][..size_of::<u64>()].copy_from_slice(&word.to_le_bytes());
                (waiting, filled) = (word >> ((used + step) / 8 * 8), filled + step);
            }
        }
        Ok(Some(BooleanBuffer::new(bits.into_buffer(), 0, count)))
    }

    /// Which of the first `count` levels are the `highest`, or `None` if a single run says that all are.
    pub fn levels(bytes: Buffer, highest: u8, count: usize) -> Result<Option<BooleanBuffer>> {
        const BLOCK: usize = 1 << 12;
        let (mut runs, highest) = (Self::new(bytes, highest.ilog2() as u8 + 1)?, u32::from(highest));
        if matches!(runs.clone().advance(count)?, (Run::Repeated(level), len) if level == highest && len == count) {
            return Ok(None);
        }
        let (mut bits, mut block) = (BooleanBufferBuilder::new(0), [0; BLOCK]);
        while bits.len() < count {
            let levels = &mut block[..BLOCK.min(count - bits.len())];
            runs.read(levels)?;
            if let Some(level) = levels.iter().copied().max().filter(|&level| level > highest) {
                return Err(corrupt(format!("expected levels up to {highest}, found {level}")));
            }
            bits.append_buffer(&test_each(levels, move |&level| level == highest));
        }
        Ok(Some(bits.finish()))
    }

    /// Takes up to `most` values, all of one run, and says how many.
    #[inline(always)]
    fn advance(&mut self, most: usize) -> Result<(Run, usize)> {
        while self.left_in_run == 0 {
            self.start_run().ok_or_else(|| corrupt("a page ends before its last value"))?;
        }
        let (run, len) = (self.run, most.min(self.left_in_run));
        self.left_in_run -= len;
        if let Run::Packed { taken, .. } = &mut self.run {
            *taken += len;
        }
        Ok((run, len))
    }

    #[inline(always)]
    fn start_run(&mut self) -> Option<()> {
        let mut rest = self.bytes.get(self.next_header..)?;
        let header = u32::try_from(read_varint(&mut rest)?).ok()? as usize;
        let (count, start) = (header / 2, self.bytes.len() - rest.len());
        let size;
        (self.run, self.left_in_run, size) = match (header % 2, self.width) {
            (0, width) => {
                let size = rest.get(..width.div_ceil(8))?.len();
                (Run::Repeated((word_at(rest, 0) & ((1 << (8 * size)) - 1)) as u32), count, size)
            }
            (_, 0) => (Run::Repeated(0), count * GROUP, 0),
            // Some writers leave out the padding of the last group.
            (_, width) => (Run::Packed { start, taken: 0 }, (count * GROUP).min(rest.len() * 8 / width), count * width),
        };
        self.next_header = start + size;
        Some(())
    }
}

/// Takes a number of 7 bits a byte, lowest first, from the front of `bytes`.
#[inline]
pub fn read_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// Appends `values`, which have at most `width` bits, as runs.
pub fn write_runs(values: &[u16], width: u8, out: &mut PoolVec<u8>) {
    /// A shorter repeat saves little, and slows the reader down.
    const SHORTEST_REPEAT: usize = 4 * GROUP;
    let (mut written, mut position) = (0, 0);
    while let Some(block) = values[position..].first_chunk::<SHORTEST_REPEAT>() {
        if block.iter().fold(0, |differing, value| differing | (value ^ block[0])) != 0 {
            position += SHORTEST_REPEAT;
            continue;
        }
        let count = values[position..].iter().take_while(|&&value| value == block[0]).count();
        write_packed(&values[written..position], width.into(), out);
        write_repeated(block[0], count, width, out);
        position += count;
        written = position;
    }
    write_packed(&values[written..], width.into(), out);
}

pub fn write_repeated(value: u16, count: usize, width: u8, out: &mut PoolVec<u8>) {
    write_varint(count * 2, out);
    out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8).into()]);
}

fn write_packed(values: &[u16], width: usize, out: &mut PoolVec<u8>) {
    if values.is_empty() {
        return;
    }
    let groups = values.len().div_ceil(GROUP);
    write_varint(groups * 2 + 1, out);
    let start = out.len();
    out.resize_scratch(start + groups * width + size_of::<u128>());
    let packed = &mut out[start..];
    let mut write_group = |index: usize, group: &[u16; GROUP]| {
        let half =
            |values: &[u16]| u128::from(values.iter().rev().fold(0, |word, &value| word << width | u64::from(value)));
        let word = half(&group[..4]) | half(&group[4..]) << (4 * width);
        packed[index * width..][..size_of::<u128>()].copy_from_slice(&word.to_le_bytes());
    };
    let (whole, rest) = values.as_chunks();
    whole.iter().enumerate().for_each(|(index, group)| write_group(index, group));
    write_group(whole.len(), &std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)));
    out.truncate(start + groups * width);
}

pub fn write_varint(mut value: usize, out: &mut PoolVec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_runs_read_back_after_any_skip() {
        let mut random = fastrand::Rng::with_seed(2);
        for width in (1..=16).cycle().take(200) {
            let mut values = Vec::new();
            for _ in 0..random.usize(1..40) {
                let count = if random.u8(..4) == 0 { random.usize(..100) } else { 1 };
                values.extend(std::iter::repeat_n(random.u16(..) >> (16 - width), count));
            }
            let mut bytes = PoolVec::new();
            write_runs(&values, width, &mut bytes);
            let mut runs = RunDecoder::new(bytes.into_buffer(), width).unwrap();
            let skipped = random.usize(..=values.len());
            let mut found = vec![0; values.len() - skipped];
            runs.skip(skipped).and_then(|()| runs.read(&mut found)).unwrap();
            assert_eq!(found, Vec::from_iter(values[skipped..].iter().map(|&value| u32::from(value))));
            assert!(runs.skip(GROUP).is_err());
        }
    }

    #[test]
    fn short_runs_of_both_kinds_read_back_as_values_and_as_bits() {
        let mut random = fastrand::Rng::with_seed(3);
        for width in [1, 1, 7, 9].repeat(50) {
            let (mut values, mut bytes) = (Vec::new(), PoolVec::new());
            for _ in 0..random.usize(2..40) {
                let (start, len) = (values.len(), random.usize(1..70));
                if random.u8(..3) == 0 {
                    values.extend((0..len * GROUP).map(|_| random.u16(..1 << width)));
                    write_packed(&values[start..], width.into(), &mut bytes);
                } else {
                    values.resize(start + len, random.u16(..1 << width));
                    write_repeated(values[start], len, width, &mut bytes);
                }
            }
            let (bytes, mut found) = (bytes.into_buffer(), vec![0; values.len()]);
            let mut runs = RunDecoder::new(bytes.clone(), width).unwrap();
            found.chunks_mut(random.usize(1..300)).try_for_each(|batch| runs.read(batch)).unwrap();
            assert!(found.iter().zip(&values).all(|(&found, &value)| found == u32::from(value)));
            if width == 1 {
                let bits = RunDecoder::bits(bytes, values.len()).unwrap().unwrap();
                assert!(bits.iter().eq(values.iter().map(|&value| value == 1)));
            }
        }
    }
}
