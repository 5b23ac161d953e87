//! Puts what workers encode in parallel back into the order of the morsels, without making any of them wait.

use std::collections::{BTreeMap, VecDeque};

use parking_lot::Mutex;

use crate::error::Result;

/// Hands pieces to `consumer` by morsel, and within a morsel as they were added.
///
/// Whichever worker finds the consumer free feeds it everything that is due; the others leave their pieces and go on.
pub struct InOrder<P, C> {
    queue: Mutex<Queue<P>>,
    consumer: Mutex<C>,
}

struct Queue<P> {
    /// The first morsel that has not been consumed to its end.
    head: usize,
    waiting: BTreeMap<usize, Waiting<P>>,
    is_being_drained: bool,
}

struct Waiting<P> {
    pieces: VecDeque<P>,
    ended: bool,
}

impl<P, C: FnMut(P) -> Result<()>> InOrder<P, C> {
    pub fn new(consumer: C) -> Self {
        let queue = Queue { head: 0, waiting: BTreeMap::new(), is_being_drained: false };
        Self { queue: Mutex::new(queue), consumer: Mutex::new(consumer) }
    }

    pub fn add(&self, morsel: usize, piece: P) -> Result<()> {
        self.update(morsel, |waiting| waiting.pieces.push_back(piece))
    }

    pub fn end_morsel(&self, morsel: usize) -> Result<()> {
        self.update(morsel, |waiting| waiting.ended = true)
    }

    fn update(&self, morsel: usize, change: impl FnOnce(&mut Waiting<P>)) -> Result<()> {
        let mut queue = self.queue.lock();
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
                return waiting.pieces.pop_front();
            }
            self.waiting.remove(&self.head);
            self.head += 1;
        }
    }
}
