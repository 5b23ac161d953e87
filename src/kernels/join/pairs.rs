//! Matching rows, handed on in batches so that one hot key cannot fill the memory.

use super::directory::SPARE_ENTRIES;
use crate::data::{PoolVec, Rows};

/// Row `probe[i]` of the probe side matches row `build[i]` of the build side. Probe rows ascend.
pub struct Pairs {
    pub probe: Rows,
    pub build: Rows,
}

/// How many matches a probe row needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matches {
    All,
    /// The same build row for all probe rows of one key.
    First,
}

/// Receives pairs, and may stop the search with an `E`.
pub type PairSink<'a, E> = &'a mut dyn FnMut(Pairs) -> Result<(), E>;

/// Collects pairs without a branch on whether they match.
pub(super) struct PairBuffer {
    probe: PoolVec<u32>,
    build: PoolVec<u32>,
    len: usize,
    batch: usize,
}

impl PairBuffer {
    /// The offers that may follow a call of [`make_room`](Self::make_room).
    pub const ROOM: usize = SPARE_ENTRIES;

    pub fn new(batch: usize) -> Self {
        Self { probe: PoolVec::scratch(batch + Self::ROOM), build: PoolVec::scratch(batch + Self::ROOM), len: 0, batch }
    }

    #[inline(always)]
    pub fn offer(&mut self, probe: usize, build: u32, is_match: bool) {
        self.probe[self.len] = probe as u32;
        self.build[self.len] = build;
        self.len += usize::from(is_match);
    }

    /// Takes the first `len` of the `build` rows.
    #[inline(always)]
    pub fn offer_run(&mut self, probe: usize, build: [u32; Self::ROOM], len: usize) {
        self.probe[self.len..][..Self::ROOM].fill(probe as u32);
        self.build[self.len..][..Self::ROOM].copy_from_slice(&build);
        self.len += len;
    }

    #[inline(always)]
    pub fn make_room<E>(&mut self, sink: PairSink<E>) -> Result<(), E> {
        if self.len >= self.batch {
            std::mem::replace(self, Self::new(self.batch)).finish(sink)?;
        }
        Ok(())
    }

    #[inline(never)]
    pub fn finish<E>(mut self, sink: PairSink<E>) -> Result<(), E> {
        self.probe.truncate(self.len);
        self.build.truncate(self.len);
        if self.len == 0 {
            Ok(())
        } else {
            sink(Pairs { probe: self.probe.into_scalars(), build: self.build.into_scalars() })
        }
    }
}

impl Pairs {
    pub fn len(&self) -> usize {
        self.probe.len()
    }

    /// The pairs at the given positions.
    pub fn select(&self, kept: &[u32]) -> Self {
        let pick = |rows: &Rows| crate::kernels::gather::gather_values(rows, kept).into_scalars();
        Self { probe: pick(&self.probe), build: pick(&self.build) }
    }
}
