//! Spill files. They have no name and only their owner may open them, so they vanish however the process ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arrow::buffer::Buffer;

use crate::data::PoolVec;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::Mutex;

/// Writes to one file wait for each other, but each file takes a descriptor.
const MOST_FILES: usize = 8;

/// A file is made when it is first needed, and closed when nothing in it is.
pub(super) struct SpillFiles {
    directory: PathBuf,
    files: Vec<Mutex<Weak<SpillFile>>>,
    writes: AtomicUsize,
}

struct SpillFile {
    file: File,
    directory: PathBuf,
    space: Mutex<Space>,
}

/// Written bytes, whose space is used again once this is dropped.
pub(super) struct Extent {
    file: Arc<SpillFile>,
    range: Range<u64>,
}

impl SpillFiles {
    pub fn new(directory: PathBuf, threads: usize) -> Self {
        Self { directory, files: (0..threads.min(MOST_FILES)).map(|_| Mutex::default()).collect(), writes: 0.into() }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<Extent> {
        let failed = |cause| spill_error("write", &self.directory, cause);
        let file = self.next_file().map_err(failed)?;
        let range = file.space.lock().take(bytes.len() as u64);
        let extent = Extent { file, range };
        write_all_at(&extent.file.file, bytes, extent.range.start).map_err(failed)?;
        Ok(extent)
    }

    fn next_file(&self) -> io::Result<Arc<SpillFile>> {
        let mut slot = self.files[self.writes.fetch_add(1, Relaxed) % self.files.len()].lock();
        if let Some(open) = slot.upgrade() {
            return Ok(open);
        }
        let file = tempfile::tempfile_in(&self.directory)?;
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        let file = Arc::new(SpillFile { file, directory: self.directory.clone(), space: Mutex::default() });
        *slot = Arc::downgrade(&file);
        Ok(file)
    }
}

impl Extent {
    pub fn read(&self, range: Range<usize>) -> Result<Buffer> {
        let mut bytes = PoolVec::scratch(range.len());
        read_exact_at(&self.file.file, &mut bytes, self.range.start + range.start as u64)
            .map_err(|cause| spill_error("read", &self.file.directory, cause))?;
        Ok(bytes.into_buffer())
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        self.file.space.lock().give_back(self.range.clone());
    }
}

/// Keeps a file about as long as what is live in it, however many rounds of a loop pass through.
#[derive(Default)]
struct Space {
    /// The end of each gap by its start. No two touch.
    gaps: BTreeMap<u64, u64>,
    end: u64,
}

impl Space {
    fn take(&mut self, len: u64) -> Range<u64> {
        /// Bounds the search in a file with many small gaps.
        const GAPS_TRIED: usize = 64;
        let Some((&start, &end)) = self.gaps.iter().take(GAPS_TRIED).find(|&(start, end)| end - start >= len) else {
            self.end += len;
            return self.end - len..self.end;
        };
        self.gaps.remove(&start);
        if start + len < end {
            self.gaps.insert(start + len, end);
        }
        start..start + len
    }

    fn give_back(&mut self, range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        let end = self.gaps.remove(&range.end).unwrap_or(range.end);
        let before = self.gaps.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        let start = before.map_or(range.start, |(&start, _)| start);
        if end == self.end {
            self.gaps.remove(&start);
            self.end = start;
        } else {
            self.gaps.insert(start, end);
        }
    }
}

fn spill_error(action: &str, directory: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {action} a spill file in {}: {cause}", directory.display()))
        .with_help("set `temp_dir` or ARROWSET_TEMP_DIR to a directory with room, or raise the memory limit")
        .with_source(cause)
}

#[cfg(unix)]
fn write_all_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, position)
}

#[cfg(unix)]
fn read_exact_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, position)
}

#[cfg(windows)]
fn write_all_at(file: &File, bytes: &[u8], position: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    transfer(bytes.len(), |done| file.seek_write(&bytes[done..], position + done as u64))
}

#[cfg(windows)]
fn read_exact_at(file: &File, bytes: &mut [u8], position: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    transfer(bytes.len(), |done| file.seek_read(&mut bytes[done..], position + done as u64))
}

#[cfg(windows)]
fn transfer(len: usize, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < len {
        done += std::num::NonZero::new(step(done)?).ok_or(io::ErrorKind::UnexpectedEof)?.get();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_extents_never_overlap_and_freed_space_is_used_again() {
        let (mut random, mut space) = (fastrand::Rng::with_seed(1), Space::default());
        let mut live: Vec<Range<u64>> = Vec::new();
        for _ in 0..5000 {
            let new = space.take(random.u64(..100));
            assert!(live.iter().all(|old| old.end.min(new.end) <= old.start.max(new.start)));
            live.push(new);
            if live.len() > 20 {
                space.give_back(live.swap_remove(random.usize(..live.len())));
            }
            assert!(space.end < 4000);
        }
        live.into_iter().for_each(|range| space.give_back(range));
        assert_eq!((space.end, space.gaps.len()), (0, 0));
    }
}
