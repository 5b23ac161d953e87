//! The pool's blocks as the system hands them out and takes them back.

use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

/// From here on a block is mapped directly, with huge pages, which makes random access into it much cheaper.
const SMALLEST_MAPPED: usize = 2 << 20;

/// Initialized bytes, aligned for any value that a column holds.
pub(super) enum Memory {
    Heap(Vec<u128>),
    Mapped(MmapMut),
    Cut(Cut),
}

/// Bytes of a [`Slab`] that no other block has.
pub(super) struct Cut(Arc<MmapRaw>, Range<usize>);

impl Cut {
    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the range lies in the map, which starts out as zeros and lives as long as this. A slab gives each range
        // out once.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().add(self.1.start), self.1.len()) }
    }
}

/// Another block may keep the map for long, as that of a small result does.
#[cfg(target_os = "linux")]
impl Drop for Cut {
    fn drop(&mut self) {
        advise(self.bytes_mut(), rustix::mm::Advice::LinuxDontNeed);
    }
}

/// The mapping that a pool's next small blocks are cut from. The allocator's heap would grow by a system call for each.
///
/// The first has huge pages: its blocks are reused all through a job, and a short one would otherwise spend a third of its
/// time on page faults. Later ones have none, since a virtual machine may take three times as long over those.
#[derive(Default)]
pub(super) struct Slab {
    map: Option<Arc<MmapRaw>>,
    cut_bytes: usize,
    asked_bytes: usize,
}

impl Slab {
    /// A job that needs no more is not worth clearing a huge page for.
    const UNUSED_BYTES: usize = 256 << 10;
    const BYTES: usize = 16 << 20;
    /// After the first mapping, so that a block is whole pages, which Linux can take back one by one.
    const SMALLEST_LATER: usize = 32 << 10;

    /// `bytes` is a multiple of the alignment. `None` if the block is not one for the slab.
    pub fn cut(&mut self, bytes: usize) -> Option<Cut> {
        (bytes < SMALLEST_MAPPED).then_some(())?;
        let before = self.asked_bytes;
        self.asked_bytes = before.saturating_add(bytes);
        let is_first = before.checked_sub(Self::UNUSED_BYTES)? <= Self::BYTES - bytes;
        (is_first || cfg!(target_os = "linux") && bytes >= Self::SMALLEST_LATER).then_some(())?;
        if self.map.is_none() || self.cut_bytes + bytes > Self::BYTES {
            let map = if is_first { mapped(Self::BYTES)? } else { MmapMut::map_anon(Self::BYTES).ok()? };
            (self.map, self.cut_bytes) = (Some(Arc::new(map.into())), 0);
        }
        self.cut_bytes += bytes;
        Some(Cut(self.map.clone()?, self.cut_bytes - bytes..self.cut_bytes))
    }
}

fn mapped(bytes: usize) -> Option<MmapMut> {
    let map = MmapMut::map_anon(bytes).ok()?;
    #[cfg(target_os = "linux")]
    let _only_a_hint = map.advise(memmap2::Advice::HugePage);
    Some(map)
}

impl Memory {
    pub fn new(bytes: usize) -> Self {
        match (bytes >= SMALLEST_MAPPED).then(|| mapped(bytes)).flatten() {
            Some(map) => Self::Mapped(map),
            None => Self::Heap(vec![0; bytes.div_ceil(size_of::<u128>())]),
        }
    }

    /// Asking for all of a block's pages at once costs less than a fault for each.
    pub fn populated(mut cut: Cut) -> Self {
        #[cfg(target_os = "linux")]
        advise(cut.bytes_mut(), rustix::mm::Advice::LinuxPopulateWrite);
        Self::Cut(cut)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice_mut(words),
            Self::Mapped(map) => map,
            Self::Cut(cut) => cut.bytes_mut(),
        }
    }

    /// Frees the block and its pages. The allocator would keep those resident, where the limit cannot count them.
    pub fn release(self) {
        #[cfg(target_os = "linux")]
        if let Self::Heap(mut words) = self {
            let _bytes_left = advise(bytemuck::cast_slice_mut(&mut words), rustix::mm::Advice::LinuxDontNeed);
            #[cfg(target_env = "gnu")]
            trim_heap_after(_bytes_left);
        }
    }
}

/// Gives advice that at most clears the whole pages among `bytes`. Returns the bytes at both ends that are outside those.
#[cfg(target_os = "linux")]
fn advise(bytes: &mut [u8], advice: rustix::mm::Advice) -> usize {
    let page = rustix::param::page_size();
    let before = bytes.as_ptr().align_offset(page).min(bytes.len());
    let (pages, len) = (bytes[before..].as_mut_ptr(), (bytes.len() - before) / page * page);
    // SAFETY: these pages lie inside `bytes`, which nothing else refers to.
    let _only_a_hint = unsafe { rustix::mm::madvise(pages.cast(), len, advice) };
    bytes.len() - len
}

/// Small blocks share their pages, so only the allocator can give those back.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn trim_heap_after(freed_bytes: usize) {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static UNTRIMMED: AtomicUsize = AtomicUsize::new(0);
    if UNTRIMMED.fetch_add(freed_bytes, Relaxed) > 8 << 20 {
        UNTRIMMED.store(0, Relaxed);
        // SAFETY: it has no preconditions.
        unsafe { libc::malloc_trim(0) };
    }
}

/// Starts to load the cache line of `items[index]`. The index may lie past the end, where the next batch often is.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}
