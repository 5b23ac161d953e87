//! Operators that place rows in logical partitions, or that need a partition's rows in one place.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::data::{Chunk, PoolVec};
use crate::error::Result;
use crate::kernels::gather::retain;
use crate::kernels::sort::SortColumn;
use crate::runtime::exchange::{
    EqualKeys, MaterializedRows, Ranges, ShuffleBlock, collect, rows_in, split_into_buckets,
};
use crate::runtime::{Halt, Job, Pushed, Source, SpillableBatches, Stream, without_panic};

/// Partitions of about one size, in which keys ascend from each to the next. Equal keys share one.
pub fn by_range(job: &Job, input: &Stream, order: &[SortColumn], count: usize) -> Result<MaterializedRows> {
    let blocks = collect(job, input)?;
    Ranges::exactly(job, &[(&blocks, order)], count, EqualKeys::Together)?.exchange(job, blocks, order)
}

/// Deals the rows out one by one.
pub fn round_robin(job: &Job, input: &Stream, count: usize) -> Result<MaterializedRows> {
    by_position(job, collect(job, input)?, None, count, Dealing::InTurn)
}

/// Cuts the rows into `count` runs and keeps their order. That is free unless there are too few morsels to share out.
pub fn in_runs(job: &Job, input: Stream, count: usize) -> Result<Stream> {
    match input.partitions().len() {
        already if already == count => Ok(input),
        _ if input.morsels() >= count => Ok(input.in_partitions(count)),
        _ => Ok(Arc::new(by_position(job, collect(job, &input)?, None, count, Dealing::InRuns)?).stream(job)),
    }
}

#[derive(Clone, Copy)]
pub enum Dealing {
    InTurn,
    InRuns,
}

/// If the blocks are only a part of a set, `within` has the number of its rows before them, and of all.
pub fn by_position(
    job: &Job,
    blocks: Vec<ShuffleBlock>,
    within: Option<(usize, usize)>,
    count: usize,
    dealing: Dealing,
) -> Result<MaterializedRows> {
    let (before, total) = within.unwrap_or((0, rows_in(&blocks)));
    let partition_of = |position: usize| match dealing {
        Dealing::InTurn => position % count,
        Dealing::InRuns => position * count / total,
    };
    let positioned = blocks
        .into_iter()
        .scan(before, |before, block| Some((std::mem::replace(before, *before + block.rows.len()), block)));
    let cut = job.map(positioned.collect(), |(first, ShuffleBlock { morsel, rows, .. })| {
        let chunk = rows.load()?;
        let partitions =
            PoolVec::from_exact((first..first + chunk.len()).map(|position| partition_of(position) as u32));
        split_into_buckets(job, morsel, &[chunk], &partitions, count)
    })?;
    Ok(MaterializedRows::exchange(cut.into_iter().flatten().collect(), count))
}

/// All the rows of some morsels, for an operator that cannot take them as they come.
pub fn rows_of(job: &Job, input: &Stream, morsels: Range<usize>) -> Result<SpillableBatches, Halt> {
    let mut rows = SpillableBatches::default();
    for morsel in morsels {
        input.read(morsel, &mut |chunk| {
            rows.0.push(job.keep(retain(&chunk))?);
            Ok(())
        })?;
    }
    Ok(rows)
}

/// Morsels that are computed one at a time, as their rows are asked for. Clones share what is left.
#[derive(Clone)]
pub struct PendingRows {
    job: Job,
    input: Arc<Stream>,
    morsels: Arc<Mutex<Range<usize>>>,
}

impl PendingRows {
    pub fn new(job: &Job, input: &Arc<Stream>, partition: usize) -> Self {
        Self { job: job.clone(), input: input.clone(), morsels: Arc::new(input.partitions()[partition].clone().into()) }
    }

    /// Computes what is left and drops it, since the closures that it comes from are owed every row.
    pub fn drain(&self) -> Pushed {
        self.morsels().try_for_each(|morsel| self.input.read(morsel, &mut |_| Ok(())))
    }

    pub fn chunks(&self) -> impl Iterator<Item = Result<Chunk>> {
        // A closure asks for them, and must not be blamed for a panic here.
        let rows_in = |morsel| match without_panic(|| Ok(rows_of(&self.job, &self.input, morsel..morsel + 1)))? {
            Ok(rows) => Ok(rows),
            Err(halt) => halt.into_result().map(|()| SpillableBatches::default()),
        };
        self.morsels().map(rows_in).flat_map(|rows| {
            let (rows, failure) = rows.map_or_else(|error| (None, Some(Err(error))), |rows| (Some(rows), None));
            rows.into_iter().flat_map(SpillableBatches::into_chunks).chain(failure)
        })
    }

    fn morsels(&self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(|| self.morsels.lock().next())
    }
}

/// A row per partition: its index and its number of rows.
pub fn count_per_partition(input: &MaterializedRows) -> MaterializedRows {
    let mut bucket_rows = input.bucket_rows();
    let row = |(index, &buckets): (usize, &usize)| {
        let count = PoolVec::filled(bucket_rows.by_ref().take(buckets).sum::<usize>() as i64, 1).into_array(None);
        Chunk::from_arrays([PoolVec::filled(index as i32, 1).into_array(None), count], 1)
    };
    MaterializedRows::from_chunks(input.partition_sizes().iter().enumerate().map(row), 1)
}
