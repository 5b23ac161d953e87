//! The pool's blocks as the system hands them out and takes them back.

use memmap2::MmapMut;

/// From here on a block is mapped directly, with huge pages, which makes random access into it much cheaper.
const SMALLEST_MAPPED: usize = 2 << 20;
/// From here on, asking for all of a block's pages at once costs less than a fault for each.
#[cfg(target_os = "linux")]
const SMALLEST_POPULATED: usize = 32 << 10;

/// Initialized bytes, aligned for any value that a column holds.
pub(super) enum Memory {
    Heap(Vec<u128>),
    Mapped(MmapMut),
}

impl Memory {
    pub fn new(bytes: usize) -> Self {
        if bytes >= SMALLEST_MAPPED
            && let Ok(map) = MmapMut::map_anon(bytes)
        {
            #[cfg(target_os = "linux")]
            let _only_a_hint = map.advise(memmap2::Advice::HugePage);
            return Self::Mapped(map);
        }
        let mut words = vec![0; bytes.div_ceil(size_of::<u128>())];
        #[cfg(target_os = "linux")]
        if bytes >= SMALLEST_POPULATED {
            advise(&mut words, rustix::mm::Advice::LinuxPopulateWrite);
        }
        Self::Heap(words)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Heap(words) => bytemuck::cast_slice_mut(words),
            Self::Mapped(map) => map,
        }
    }

    /// Frees the block and its pages. The allocator would keep those resident, where the limit cannot count them.
    pub fn release(self) {
        #[cfg(target_os = "linux")]
        if let Self::Heap(mut words) = self {
            let _bytes_left = advise(&mut words, rustix::mm::Advice::LinuxDontNeed);
            #[cfg(target_env = "gnu")]
            trim_heap_after(_bytes_left);
        }
    }
}

/// Gives advice that at most clears the whole pages among `words`. Returns the bytes at both ends that are outside those.
#[cfg(target_os = "linux")]
fn advise(words: &mut [u128], advice: rustix::mm::Advice) -> usize {
    let (bytes, page): (&mut [u8], _) = (bytemuck::cast_slice_mut(words), rustix::param::page_size());
    let before = bytes.as_ptr().align_offset(page).min(bytes.len());
    let (pages, len) = (bytes[before..].as_mut_ptr(), (bytes.len() - before) / page * page);
    // SAFETY: these pages lie inside `words`, which nothing else refers to and for which any bytes are valid.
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
