//! The first rows of each group.
//!
//! A worker first drops the rows that enough others of their group have beaten, so that most rows are never exchanged.

use std::sync::Arc;

use super::{GroupBuckets, GroupInput, GroupedRows, in_groups};
use crate::data::{Chunk, Field, PoolVec};
use crate::error::Result;
use crate::kernels::group::GroupTable;
use crate::kernels::sort::NormalizedKeys;
use crate::operators::FromFn;
use crate::runtime::exchange::HashPartitioner;
use crate::runtime::{Job, Pushed, Sink, Source, Stream};

/// Beyond this, keeping each group's best in order costs more than it saves.
const LARGEST_TRACKED_LIMIT: usize = 16;

/// Partitions the rows that may be among the first `limit` of their groups.
pub fn partition_candidates(
    job: &Job,
    stream: &Stream,
    input: &GroupInput,
    limit: usize,
) -> Result<Vec<HashPartitioner>> {
    Ok(job.run(stream, &Thinning { job, input, limit })?.into_iter().map(|(_, partitioner)| partitioner).collect())
}

/// The first `limit` rows of each group.
pub fn first_per_group(job: &Job, buckets: GroupBuckets, input: &GroupInput, limit: usize) -> Arc<dyn Source> {
    let (job, inputs, payload) = (job.clone(), [input.clone()], Vec::from_iter(0..input.payload));
    FromFn::source(buckets.len(), move |bucket, output| {
        in_groups(&job, buckets.take(&job, bucket)?, &inputs, &mut |mut groups| match groups.sides.remove(0) {
            GroupedRows::Loaded { rows, sizes } => {
                let mut kept = PoolVec::new();
                sizes.iter().fold(0, |start, &size| {
                    kept.extend(start..start + limit.min(size) as u32);
                    start + size as u32
                });
                output(rows.select(kept.into_scalars()))
            }
            GroupedRows::Streamed(batches) => {
                let (mut chunks, mut wanted) = (batches.into_chunks(), limit);
                while wanted > 0
                    && let Some(chunk) = chunks.next().transpose()?
                {
                    let first = chunk.project(&payload).slice(0, wanted.min(chunk.len()));
                    wanted -= first.len();
                    output(first)?;
                }
                Ok(())
            }
        })
    })
}

struct Thinning<'a> {
    job: &'a Job,
    input: &'a GroupInput,
    limit: usize,
}

/// What one worker knows of the first rows of each group.
struct Leaders {
    groups: GroupTable,
    /// With an order, the leading digits of the best rows so far, `limit` to a group and ascending.
    digits: PoolVec<u64>,
    /// Without one, the number of rows so far.
    counts: PoolVec<u64>,
}

impl Leaders {
    /// The rows that may be among the first.
    fn admit(&mut self, chunk: &Chunk, input: &GroupInput, limit: usize) -> PoolVec<u32> {
        let groups = self.groups.assign(&Vec::from_iter(chunk.project(&input.keys).columns()), chunk.len());
        match input.order.first() {
            Some(key) => self.admit_best(&groups, &NormalizedKeys::leading(chunk, key), limit),
            None => self.admit_earliest(&groups, limit),
        }
    }

    /// A worker takes its morsels in order, so no row that it has yet to see comes before these.
    fn admit_earliest(&mut self, groups: &[u32], limit: usize) -> PoolVec<u32> {
        self.counts.resize(self.groups.len(), 0);
        let counts = &mut *self.counts;
        let admitted = (0..groups.len() as u32).filter(|&row| {
            let count = &mut counts[groups[row as usize] as usize];
            let has_room = *count < limit as u64;
            if has_room {
                *count += 1;
            }
            has_room
        });
        admitted.collect()
    }

    /// Later digits are not known here, so a row that ties stays.
    fn admit_best(&mut self, groups: &[u32], digits: &[u64], limit: usize) -> PoolVec<u32> {
        self.digits.resize(self.groups.len() * limit, u64::MAX);
        let best = &mut *self.digits;
        // A pass of its own lets the cache misses overlap.
        let to_beat = PoolVec::from_exact(groups.iter().map(|&group| best[group as usize * limit + limit - 1]));
        let admitted = (0..groups.len()).filter(|&row| digits[row] <= to_beat[row]).map(|row| {
            let mut carried = digits[row];
            for place in &mut best[groups[row] as usize * limit..][..limit] {
                (*place, carried) = (carried.min(*place), carried.max(*place));
            }
            row as u32
        });
        admitted.collect()
    }
}

impl Sink for Thinning<'_> {
    type Local = (Option<Leaders>, HashPartitioner);

    fn start(&self) -> Self::Local {
        let GroupInput { fields, keys, order, .. } = self.input;
        let leaders = (order.is_empty() || (1..=LARGEST_TRACKED_LIMIT).contains(&self.limit)).then(|| {
            let keys: Vec<Field> = keys.iter().map(|&key| fields[key].clone()).collect();
            let groups = GroupTable::new(&keys, self.job.sizes().task_bytes / 4);
            Leaders { groups, digits: PoolVec::new(), counts: PoolVec::new() }
        });
        (leaders, HashPartitioner::new(self.job, keys.clone(), true))
    }

    fn push(&self, (leaders, partitioner): &mut Self::Local, morsel: usize, mut chunk: Chunk) -> Pushed {
        if let Some(leaders) = leaders {
            let admitted = leaders.admit(&chunk, self.input, self.limit);
            if admitted.len() < chunk.len() {
                chunk = chunk.select(admitted.into_scalars());
            }
        }
        // Many groups have few rows each, so there is little to drop. The leaders cannot spill either.
        let (sizes, memory) = (self.job.sizes(), self.job.memory());
        leaders.take_if(|leaders| {
            leaders.groups.len() > sizes.local_groups || memory.uses_more_than(sizes.resident_bytes)
        });
        if chunk.is_empty() { Ok(()) } else { Ok(partitioner.push(morsel, &chunk)?) }
    }
}
