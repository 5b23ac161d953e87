//! The buffer pool, which is also where an environment's memory is counted.
//!
//! Touching fresh memory costs a page fault every 4 KiB, which is more than most kernels spend on the data. So freed
//! blocks are kept by size class and handed out again. Every block is counted once, however many arrays share it.
//!
//! A thread allocates from the pool that it has [entered](BufferPool::enter), which lets kernels stay plain functions.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::account::Charge;
use super::memory::{Memory, Slab};

/// The allocator recycles smaller blocks well enough by itself.
const SMALLEST_POOLED: usize = 1 << 10;
/// Once a pool holds this much, each worker keeps only its share of that for reuse.
const MAX_IDLE_BYTES: usize = u32::MAX as usize;
/// Eight size classes per power of two, so that rounding wastes at most a ninth of a block.
const CLASSES: usize = 8 * usize::BITS as usize;

thread_local! {
    static CURRENT: RefCell<Option<Arc<Shard>>> = const { RefCell::new(None) };
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// The memory of one environment.
pub struct BufferPool {
    /// One per worker. Another takes its lock only to get a block that it has.
    shards: Vec<Arc<Shard>>,
    totals: Arc<Totals>,
}

struct Totals {
    /// Bytes in use or idle. It changes only when the system is asked, so it is cheap to read often.
    held: AtomicUsize,
    peak_in_use: AtomicUsize,
    limit: usize,
    idle: Vec<Idle>,
    slab: Mutex<Slab>,
}

/// One worker's way into the pool, with a reference count of its own.
#[repr(align(128))]
struct Shard {
    totals: Arc<Totals>,
    index: usize,
}

#[repr(align(128))]
struct Idle {
    blocks: Mutex<IdleBlocks>,
    /// These are changed under the lock, and read without it.
    bytes: AtomicUsize,
    has_class: [AtomicBool; CLASSES],
}

#[derive(Default)]
struct IdleBlocks {
    by_class: Vec<Vec<Memory>>,
    /// Set once the environment is gone, so that a result which outlives it pins nothing else.
    closed: bool,
}

impl BufferPool {
    pub fn new(workers: usize, limit: usize) -> Self {
        let idle = (0..workers).map(|_| Idle::new()).collect();
        let totals = Arc::new(Totals { held: 0.into(), peak_in_use: 0.into(), limit, idle, slab: Mutex::default() });
        Self { shards: (0..workers).map(|index| Arc::new(Shard { totals: totals.clone(), index })).collect(), totals }
    }

    /// Makes this thread allocate from the pool until the guard is dropped.
    pub fn enter(&self, worker: usize) -> impl Drop + use<> {
        struct Entered(Option<Arc<Shard>>);
        impl Drop for Entered {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        Entered(CURRENT.replace(Some(self.shards[worker].clone())))
    }

    /// Whether this thread is in any pool.
    pub fn is_entered() -> bool {
        CURRENT.with_borrow(Option::is_some)
    }

    /// The number with which this thread entered its pool.
    pub fn worker() -> usize {
        CURRENT.with_borrow(|shard| shard.as_ref().map_or(0, |shard| shard.index))
    }

    /// The number of workers in this thread's pool.
    pub fn workers() -> usize {
        CURRENT.with_borrow(|shard| shard.as_ref().map_or(1, |shard| shard.totals.idle.len()))
    }

    /// All the bytes that this thread has asked for. The count wraps around.
    #[inline]
    pub fn allocated_bytes() -> usize {
        ALLOCATED_BYTES.get()
    }

    /// Counts memory that this thread has taken from elsewhere, whether or not there is room.
    pub fn charge(bytes: usize) -> Option<Reservation> {
        CURRENT.with_borrow(|shard| Some(Reservation::new(shard.as_ref()?.totals.clone(), bytes)))
    }

    /// What a cache or a queue on this thread may hold.
    pub fn cache_bytes() -> usize {
        CURRENT.with_borrow(|shard| shard.as_ref().map_or(usize::MAX, |shard| shard.totals.limit / 8))
    }

    pub fn limit(&self) -> usize {
        self.totals.limit
    }

    /// Sets aside `least` bytes for memory that is not the pool's, or up to `preferred` if that leaves half the room.
    pub fn reserve(&self, least: usize, preferred: usize) -> Option<Reservation> {
        let totals = self.totals.clone();
        if least.max(preferred) == 0 {
            return Some(Reservation { totals, bytes: 0 });
        }
        let room = totals.limit.saturating_sub(totals.in_use());
        let bytes = least.max(preferred.min(room / 2));
        (bytes <= room).then(|| Reservation::new(totals, bytes))
    }

    /// The bytes of the blocks that are not idle, and of reservations.
    pub fn in_use(&self) -> usize {
        self.totals.in_use()
    }

    pub fn uses_more_than(&self, bytes: usize) -> bool {
        self.totals.uses_more_than(bytes)
    }

    /// Whether this thread's pool is full enough that a copy is better than pinning a buffer.
    pub fn is_tight() -> bool {
        CURRENT.with_borrow(|shard| {
            shard.as_ref().is_some_and(|shard| shard.totals.uses_more_than(shard.totals.limit / 2))
        })
    }
}

impl Drop for BufferPool {
    fn drop(&mut self) {
        for idle in &self.totals.idle {
            *idle.blocks.lock() = IdleBlocks { closed: true, ..IdleBlocks::default() };
        }
    }
}

/// Bytes that count as in use until this is dropped.
pub struct Reservation {
    totals: Arc<Totals>,
    bytes: usize,
}

impl Reservation {
    fn new(totals: Arc<Totals>, bytes: usize) -> Self {
        let held = totals.held.fetch_add(bytes, Relaxed) + bytes;
        totals.release_idle(0, held.saturating_sub(totals.limit));
        Self { totals, bytes }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.totals.held.fetch_sub(self.bytes, Relaxed);
    }
}

impl Totals {
    fn in_use(&self) -> usize {
        self.held.load(Relaxed).saturating_sub(self.idle.iter().map(|idle| idle.bytes.load(Relaxed)).sum())
    }

    /// Far from the limit, this reads nothing that other threads are writing.
    fn uses_more_than(&self, bytes: usize) -> bool {
        self.held.load(Relaxed) > bytes && self.in_use() > bytes
    }

    fn idle_from(&self, home: usize) -> impl Iterator<Item = &Idle> {
        self.idle[home..].iter().chain(&self.idle[..home])
    }

    /// A block and its class. An idle one that is up to a quarter too large is better than fresh pages.
    fn acquire(&self, home: usize, class: usize) -> (Memory, usize) {
        let take = |idle: &Idle| (class..CLASSES).take(3).find_map(|class| Some((idle.take(class)?, class)));
        if let Some(block) = self.idle_from(home).find_map(take) {
            return block;
        }
        // Idle blocks of other sizes must not push the peak far past what the jobs need.
        let size = class_size(class);
        let held = self.held.fetch_add(size, Relaxed) + size;
        let in_use = self.in_use();
        let peak = self.peak_in_use.fetch_max(in_use, Relaxed).max(in_use);
        self.release_idle(home, held.saturating_sub(peak.saturating_add(peak / 4 + (32 << 20)).min(self.limit)));
        let cut = self.slab.lock().cut(size);
        (cut.map_or_else(|| Memory::new(size), Memory::populated), class)
    }

    fn give_back(&self, home: usize, class: usize, memory: Memory) {
        let (idle, size) = (&self.idle[home], class_size(class));
        let mut blocks = idle.blocks.lock();
        let has_its_share = idle.bytes.load(Relaxed) + size > MAX_IDLE_BYTES / self.idle.len();
        if blocks.closed || has_its_share && self.held.load(Relaxed) > MAX_IDLE_BYTES {
            self.held.fetch_sub(size, Relaxed);
            return;
        }
        blocks.by_class.resize_with(CLASSES, Vec::new);
        blocks.by_class[class].push(memory);
        idle.has_class[class].store(true, Relaxed);
        idle.bytes.fetch_add(size, Relaxed);
    }

    /// The largest blocks first.
    fn release_idle(&self, home: usize, mut bytes: usize) {
        let mut places = self.idle_from(home).flat_map(|idle| (0..CLASSES).rev().map(move |class| (idle, class)));
        while bytes > 0
            && let Some((idle, class)) = places.next()
        {
            while bytes > 0
                && let Some(memory) = idle.take(class)
            {
                self.held.fetch_sub(class_size(class), Relaxed);
                bytes = bytes.saturating_sub(class_size(class));
                memory.release();
            }
        }
    }
}

impl Idle {
    fn new() -> Self {
        Self { blocks: Mutex::default(), bytes: 0.into(), has_class: [const { AtomicBool::new(false) }; CLASSES] }
    }

    fn take(&self, class: usize) -> Option<Memory> {
        let mut blocks = self.has_class[class].load(Relaxed).then(|| self.blocks.lock())?;
        let of_class = blocks.by_class.get_mut(class)?;
        let memory = of_class.pop()?;
        self.has_class[class].store(!of_class.is_empty(), Relaxed);
        self.bytes.fetch_sub(class_size(class), Relaxed);
        Some(memory)
    }
}

fn class_of(bytes: usize) -> usize {
    let power = (bytes - 1).ilog2() as usize;
    8 * power + ((bytes - 1) >> (power - 3) & 7)
}

fn class_size(class: usize) -> usize {
    (9 + class % 8) << (class / 8 - 3)
}

/// Memory that returns to its pool when dropped. It holds whatever its last user left there.
pub(super) struct Block {
    memory: Memory,
    home: Option<(Arc<Shard>, usize)>,
    _charge: Option<Charge>,
}

impl Block {
    /// At least `bytes` bytes.
    pub fn new(bytes: usize) -> Self {
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get().wrapping_add(bytes));
        let shard = if bytes < SMALLEST_POOLED { None } else { CURRENT.with_borrow(Clone::clone) };
        let Some(shard) = shard else { return Self { memory: Memory::new(bytes), home: None, _charge: None } };
        let (memory, class) = shard.totals.acquire(shard.index, class_of(bytes));
        Self { memory, home: Some((shard, class)), _charge: Charge::new(class_size(class)) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.bytes_mut()
    }
}

// A block has no operation that a panic could leave half done. Arrow asks this of a buffer's owner.
impl std::panic::RefUnwindSafe for Block {}

impl Drop for Block {
    fn drop(&mut self) {
        if let Some((shard, class)) = self.home.take() {
            let memory = std::mem::replace(&mut self.memory, Memory::new(0));
            shard.totals.give_back(shard.index, class, memory);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_the_smallest_that_fits() {
        for bytes in (SMALLEST_POOLED..70_000).chain([(1 << 30) - 1, 1 << 30, (1 << 30) + 1]) {
            let class = class_of(bytes);
            assert!(class_size(class - 1) < bytes && bytes <= class_size(class), "{bytes}");
        }
    }

    #[test]
    fn a_freed_block_is_reused_by_any_worker() {
        let pool = BufferPool::new(2, usize::MAX);
        let address_from = |worker| {
            let _entered = pool.enter(worker);
            Block::new(50_000).bytes_mut().as_ptr()
        };
        assert_eq!(address_from(0), address_from(1));
        assert_eq!(pool.totals.held.load(Relaxed), class_size(class_of(50_000)));
    }

    #[test]
    fn a_freed_block_serves_a_slightly_smaller_need() {
        let pool = BufferPool::new(1, usize::MAX);
        let _entered = pool.enter(0);
        let lens = [64 << 10, 56 << 10, 48 << 10].map(|bytes| Block::new(bytes).bytes_mut().len());
        assert_eq!(lens, [64 << 10, 64 << 10, 48 << 10]);
    }

    #[test]
    fn only_blocks_in_use_count_against_the_limit() {
        let pool = BufferPool::new(1, 100_000);
        let _entered = pool.enter(0);
        let blocks = [Block::new(60_000), Block::new(60_000)];
        assert!(pool.uses_more_than(100_000));
        drop(blocks);
        assert!(!pool.uses_more_than(100_000));
    }
}
