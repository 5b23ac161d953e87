//! Runs users' row closures, whatever their types and whatever they are lent beside their rows.
//!
//! A closure is *prepared* once per job or loop round, and then opened as a [`Task`] for each morsel. If it has asked
//! for its partition's index or for state, the partitions are real, and there is one task for each.

mod forwarded;
mod tallies;

use std::sync::Arc;

pub use forwarded::{Calls, Checked, Forwarded};
pub use tallies::{Phase, SentTotals, Tallies, Tally};

use super::FromFn;
use crate::data::{Chunk, Reservation, Shape};
use crate::error::Result;
use crate::runtime::{Halt, Job, Output, Pushed, Stream};

/// A user's closure over inputs of type `I`: chunks of rows, or [`Groups`](super::group::Groups).
pub trait Closure<I>: Send + Sync {
    fn prepare(self: Arc<Self>, context: ClosureContext) -> Result<Arc<dyn Prepared<I>>>;

    /// Names the accumulators and aggregators that it is lent.
    fn declare(&self, tallies: &Tallies);
}

pub trait Prepared<I>: Send + Sync {
    /// `partition` means something only if the partitions are real.
    fn open(&self, partition: usize) -> Result<Box<dyn Task<I> + '_>>;
}

pub trait Task<I> {
    /// Pushes all that comes of `input` before it returns.
    fn push(&mut self, input: I, output: Output) -> Pushed;

    fn close(self: Box<Self>) -> Result<()>;
}

/// What a closure can be lent in one run.
pub struct ClosureContext<'a> {
    /// What to call the operator in an error.
    pub name: Arc<str>,
    pub partitions: usize,
    /// The record of each input.
    pub given: &'a [Shape],
    /// The rows of each of its broadcast sets, in the order in which they were added.
    pub broadcast_sets: std::vec::IntoIter<Vec<Chunk>>,
    /// 0 outside a loop.
    pub superstep: usize,
    /// For the closure's own use, for as long as it is prepared.
    pub memory: Reservation,
    pub accumulators: &'a Tallies,
    pub aggregators: &'a Tallies,
}

/// Hands a morsel's inputs to a task.
pub type Feed<'a, I> = &'a mut dyn FnMut(I) -> Pushed;

/// The stream of what `closure` makes of the inputs that `read` gives for each morsel of `partitions`.
pub fn run<I: 'static>(
    job: &Job,
    closure: Arc<dyn Prepared<I>>,
    partitions: Vec<std::ops::Range<usize>>,
    are_real: bool,
    read: impl Fn(usize, Feed<I>) -> Pushed + Send + Sync + 'static,
) -> Stream {
    let run_task = move |partition: usize, mut morsels: std::ops::Range<usize>, output: Output| {
        let mut task = closure.open(partition)?;
        match morsels.try_for_each(|morsel| read(morsel, &mut |input| task.push(input, output))) {
            Err(Halt::Failed(error)) => Err(error.into()),
            finished_or_enough => task.close().map_err(Halt::from).and(finished_or_enough),
        }
    };
    if !are_real {
        let morsels = partitions.last().map_or(0, |last| last.end);
        let source = FromFn::source(morsels, move |morsel, output| run_task(0, morsel..morsel + 1, output));
        return job.stream(source).with_partition_sizes(partitions.iter().map(ExactSizeIterator::len));
    }
    let count = partitions.len();
    let source =
        FromFn::source(count, move |partition, output| run_task(partition, partitions[partition].clone(), output));
    job.stream(source).in_partitions(count)
}
