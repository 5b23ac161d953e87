//! Puts what workers encode in parallel back into the order of the morsels.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::Mutex;

use crate::error::Result;
use crate::kernels::size::ARRAY_BYTES;
use crate::runtime::Job;

/// Hands pieces to `consumer` by morsel, and within a morsel as they were added.
///
/// Whichever worker finds the consumer free feeds it everything that is due; the others leave their pieces and go on.
pub struct InOrder<P, C> {
    queue: Mutex<Queue<P>>,
    consumer: Mutex<C>,
    most_bytes: usize,
}

struct Queue<P> {
    /// The first morsel that has not been consumed to its end.
    head: usize,
    waiting: BTreeMap<usize, Waiting<P>>,
    /// Of the pieces that wait.
    bytes: usize,
    is_being_drained: bool,
}

struct Waiting<P> {
    pieces: VecDeque<(usize, P)>,
    ended: bool,
}

impl<P, C: FnMut(P) -> Result<()>> InOrder<P, C> {
    pub fn new(job: &Job, consumer: C) -> Self {
        let queue = Queue { head: 0, waiting: BTreeMap::new(), bytes: 0, is_being_drained: false };
        let most_bytes = job.threads() * (job.sizes().task_bytes / 2).min(8 * job.sizes().morsel_bytes);
        Self { queue: Mutex::new(queue), consumer: Mutex::new(consumer), most_bytes }
    }

    pub fn add(&self, morsel: usize, bytes: usize, piece: P) -> Result<()> {
        let bytes = bytes + ARRAY_BYTES;
        self.update(morsel, bytes, |waiting| waiting.pieces.push_back((bytes, piece)))
    }

    pub fn end_morsel(&self, morsel: usize) -> Result<()> {
        self.update(morsel, 0, |waiting| waiting.ended = true)
    }

    /// Whether too much is waiting, either for an earlier morsel or for a slow consumer.
    pub fn is_too_far_ahead(&self, morsel: usize) -> bool {
        let queue = self.queue.lock();
        queue.bytes > self.most_bytes && (morsel > queue.head || queue.is_being_drained)
    }

    fn update(&self, morsel: usize, bytes: usize, change: impl FnOnce(&mut Waiting<P>)) -> Result<()> {
        let mut queue = self.queue.lock();
        queue.bytes += bytes;
        change(queue.waiting.entry(morsel).or_insert_with(|| Waiting { pieces: VecDeque::new(), ended: false }));
        if std::mem::replace(&mut queue.is_being_drained, true) {
            return Ok(());
        }
        while let Some(piece) = queue.next_due() {
            drop(queue);
            (self.consumer.lock())(piece)?;
            queue = self.queue.lock();
        }
        queue.is_being_drained = false;
        Ok(())
    }
}

impl<P> Queue<P> {
    fn next_due(&mut self) -> Option<P> {
        loop {
            let waiting = self.waiting.get_mut(&self.head)?;
            if !waiting.ended || !waiting.pieces.is_empty() {
                let (bytes, piece) = waiting.pieces.pop_front()?;
                self.bytes -= bytes;
                return Some(piece);
            }
            self.waiting.remove(&self.head);
            self.head += 1;
        }
    }
}
