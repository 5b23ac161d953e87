//! Decompresses a page as it is read, where there is no room for it twice. pyarrow puts 1,024 strings of any length in one.

use std::io::{self, BufRead, BufReader, Read};

use arrow::buffer::Buffer;

use super::header::PageHeader;
use super::input::Input;
use crate::data::PoolVec;
use crate::error::Result;
use crate::io::parquet::corrupt;

const WINDOW_BYTES: usize = 1 << 20;

type Decompress = fn(&mut dyn BufRead, &mut [u8]) -> io::Result<()>;

pub fn read(input: &Input, header: &PageHeader, decompress: Decompress) -> Result<Buffer> {
    header.verify(|| {
        let mut hasher = crc32fast::Hasher::new();
        for start in (0..header.stored_bytes).step_by(WINDOW_BYTES) {
            hasher.update(&input.read(header.position + start as u64, WINDOW_BYTES.min(header.stored_bytes - start))?);
        }
        Ok(hasher.finalize())
    })?;
    let stored = input.0.tail(header.position).take(header.stored_bytes as u64);
    let mut bytes = PoolVec::scratch(header.decompressed_bytes);
    decompress(&mut BufReader::with_capacity(WINDOW_BYTES, stored), &mut bytes)
        .map_err(|cause| corrupt(format!("a page does not decompress: {cause}")))?;
    Ok(bytes.into_buffer())
}

pub fn zstd(stored: &mut dyn BufRead, bytes: &mut [u8]) -> io::Result<()> {
    zstd::stream::read::Decoder::with_buffer(stored)?.read_exact(bytes)
}

/// No library streams Snappy's raw format, which `parquet/snappy.rs` describes.
pub fn snappy(stored: &mut dyn BufRead, bytes: &mut [u8]) -> io::Result<()> {
    fn number(stored: &mut dyn BufRead, len: usize) -> io::Result<usize> {
        let mut digits = [0; size_of::<u32>()];
        stored.read_exact(&mut digits[..len]).map(|()| u32::from_le_bytes(digits) as usize)
    }
    let broken = || io::Error::other("its Snappy data is broken, or of another size than its header says");
    // The length comes first, and the header has that too.
    while number(stored, 1)? >= 0x80 {}
    let mut filled = 0;
    while filled < bytes.len() {
        let tag = number(stored, 1)?;
        let (len, offset) = match (tag % 4, tag >> 2) {
            (0, len @ 0..60) => (len + 1, None),
            (0, len) => (number(stored, len - 59)? + 1, None),
            (1, len) => (len % 8 + 4, Some((tag >> 5) << 8 | number(stored, 1)?)),
            (kind, len) => (len + 1, Some(number(stored, 2 * kind - 2)?)),
        };
        let end = Some(filled + len).filter(|&end| end <= bytes.len()).ok_or_else(broken)?;
        match offset {
            None => stored.read_exact(&mut bytes[filled..end])?,
            Some(offset) if offset == 0 || offset > filled => return Err(broken()),
            Some(offset) => (filled..end).for_each(|at| bytes[at] = bytes[at - offset]),
        }
        filled = end;
    }
    if stored.fill_buf()?.is_empty() { Ok(()) } else { Err(broken()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn snappy_is_read_as_a_stream() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let mut page = Vec::new();
            for _ in 0..20 {
                let run = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(3000));
                page.extend(run[..random.usize(..3000) >> random.u8(..10)].repeat(random.usize(1..4)));
            }
            let (stored, mut read) = (snap::raw::Encoder::new().compress_vec(&page).unwrap(), vec![0; page.len()]);
            super::snappy(&mut &*stored, &mut read).unwrap();
            assert_eq!(read, page);
            assert!(super::snappy(&mut &stored[..stored.len() - 1], &mut read).is_err());
            assert!(super::snappy(&mut &*stored, &mut read[1..]).is_err());
        }
    }
}
