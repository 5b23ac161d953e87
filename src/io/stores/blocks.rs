//! The blocks that were last fetched from a store. Readers ask for a few bytes at a time, and a request is slow.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::data::{BufferPool, PoolVec};
use crate::error::Result;

pub const BLOCK_BYTES: u64 = 2 << 20;
/// A thread that reads Parquet works on a block for each column.
const BLOCKS_PER_CORE: usize = 16;

/// Threads that want the same block wait for one request.
type Block = Arc<OnceLock<Result<Bytes>>>;

pub struct Blocks {
    /// By file and number, the latest last.
    held: Mutex<VecDeque<((object_store::path::Path, u64), Block)>>,
    capacity: usize,
}

impl Blocks {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { held: Mutex::default(), capacity: BLOCKS_PER_CORE * cores }
    }

    pub fn get(
        &self,
        file: &object_store::path::Path,
        number: u64,
        fetch: impl FnOnce() -> Result<Bytes>,
    ) -> Result<Bytes> {
        let mut held = self.held.lock();
        let known = held.iter().rposition(|(id, _)| id.1 == number && id.0 == *file).and_then(|at| held.remove(at));
        let (id, block) = known.unwrap_or_else(|| ((file.clone(), number), Block::default()));
        let capacity = self.capacity.min(BufferPool::cache_bytes() / BLOCK_BYTES as usize).max(2);
        while held.len() >= capacity {
            held.pop_front();
        }
        held.push_back((id, block.clone()));
        drop(held);
        // Copied into the pool, so that the memory limit counts it.
        let pooled = |bytes: Bytes| Bytes::from_owner(PoolVec::from_exact(bytes.iter().copied()).into_buffer());
        block.get_or_init(|| fetch().map(pooled)).clone()
    }
}
