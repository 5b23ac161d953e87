//! Groups whose rows are brought together and put in order, for operators that need the rows themselves.

use std::borrow::Cow;
use std::sync::Arc;

use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, values};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::retain;
use crate::kernels::group::GroupTable;
use crate::kernels::sort::{SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::operators::partition::{PendingRows, rows_of};
use crate::runtime::exchange::{BucketKeys, MaterializedRows, SubPartition};
use crate::runtime::external_sort;
use crate::runtime::{Halt, Job, Pushed, Source, SpillableBatches, Stream};

/// One input of a grouping. Several inputs have keys of the same types, and are grouped together.
#[derive(Clone)]
pub struct GroupInput {
    pub fields: Vec<Field>,
    pub keys: Vec<usize>,
    pub order: Vec<SortColumn>,
    /// How many columns are the input's own. Computed keys follow them.
    pub payload: usize,
}

/// Some whole groups. Every side has the same number of them, and its `i`th has the same key.
pub struct Groups {
    pub sides: Vec<GroupedRows>,
    /// Further rows of the only group, for a closure that takes a whole partition as it comes.
    pub pending: Option<PendingRows>,
}

/// The rows of one group after those of another.
pub enum GroupedRows {
    Loaded {
        rows: Chunk,
        sizes: Vec<usize>,
    },
    /// A single group, which need not fit in memory.
    Streamed(SpillableBatches),
}

/// The inputs of a grouping, in buckets that each have all the rows of some keys.
pub enum GroupBuckets {
    Exchanged(Vec<Arc<MaterializedRows>>),
    /// One input, whose morsels are such buckets already.
    Morsels(Stream),
    /// One input, whose partitions are grouped each by itself.
    Partitions(Stream),
}

impl GroupBuckets {
    pub fn len(&self) -> usize {
        match self {
            Self::Exchanged(sides) => sides[0].len(),
            Self::Morsels(input) => input.morsels(),
            Self::Partitions(input) => input.partitions().len(),
        }
    }

    /// The rows of each bucket of the first input. None if they are not known, or lie on other machines.
    pub fn local_sizes(&self) -> Vec<usize> {
        match self {
            Self::Exchanged(sides) if !sides[0].is_remote() => sides[0].bucket_rows().collect(),
            _ => Vec::new(),
        }
    }

    /// The rows of each input.
    pub fn take(&self, job: &Job, bucket: usize) -> Result<Vec<SpillableBatches>, Halt> {
        Ok(match self {
            Self::Exchanged(sides) => sides.iter().map(|side| side.take(bucket)).collect(),
            Self::Morsels(input) => vec![rows_of(job, input, bucket..bucket + 1)?],
            Self::Partitions(input) => vec![rows_of(job, input, input.partitions()[bucket].clone())?],
        })
    }
}

/// Groups the batches of each input, and orders each group by its input's order and then as it came.
///
/// `visit` gets as many groups at a time as fit in memory, and a larger one by itself.
pub fn in_groups(
    job: &Job,
    rows: Vec<SpillableBatches>,
    inputs: &[GroupInput],
    visit: &mut dyn FnMut(Groups) -> Pushed,
) -> Pushed {
    let key_field = |position: usize| {
        let nullable = inputs.iter().any(|input| input.fields[input.keys[position]].nullable);
        Field { nullable, ..inputs[0].fields[inputs[0].keys[position]].clone() }
    };
    let keys: Vec<_> = (0..inputs[0].keys.len()).map(key_field).collect();
    let by_key = BucketKeys::new(keys.clone(), inputs.iter().map(|input| input.keys.clone()).collect(), inputs.len());
    let is_as_it_came = keys.is_empty() && inputs.iter().all(|input| input.order.is_empty());
    by_key.in_parts(job, rows, &mut |SubPartition { inputs: rows, is_oversized }| {
        let mut sides = Vec::new();
        if is_oversized || is_as_it_came {
            for (batches, input) in rows.into_iter().zip(inputs) {
                sides.push(GroupedRows::Streamed(sort_group(job, batches, input)?));
            }
        } else {
            let mut table = GroupTable::for_bucket(&keys);
            let sorted = rows.into_iter().zip(inputs).map(|(batches, input)| sort_by_group(batches, input, &mut table));
            for (rows, mut sizes) in sorted.collect::<Result<Vec<_>>>()? {
                sizes.resize(table.len(), 0);
                sides.push(GroupedRows::Loaded { rows, sizes });
            }
        }
        visit(Groups { sides, pending: None })
    })
}

impl Groups {
    pub fn of_partition(rows: PendingRows) -> Self {
        Self { sides: vec![GroupedRows::Streamed(SpillableBatches::default())], pending: Some(rows) }
    }

    /// Each group by itself.
    pub fn split(self) -> impl Iterator<Item = Self> {
        let mut starts = vec![0; self.sides.len()];
        (0..self.sides[0].sizes().len()).map(move |group| {
            let next_of = |(side, start): (&GroupedRows, &mut usize)| match side {
                GroupedRows::Loaded { rows, sizes } => {
                    let size = sizes[group];
                    *start += size;
                    GroupedRows::Loaded { rows: rows.slice(*start - size, size), sizes: vec![size] }
                }
                GroupedRows::Streamed(batches) => GroupedRows::Streamed(batches.clone()),
            };
            Self { sides: self.sides.iter().zip(&mut starts).map(next_of).collect(), pending: None }
        })
    }
}

impl GroupedRows {
    /// Of each group.
    pub fn sizes(&self) -> Cow<'_, [usize]> {
        match self {
            Self::Loaded { sizes, .. } => sizes.into(),
            Self::Streamed(batches) => vec![batches.len()].into(),
        }
    }

    /// The rows of all groups. Computed keys may follow their columns.
    pub fn batches(&self) -> SpillableBatches {
        match self {
            Self::Loaded { rows, .. } => SpillableBatches::from_iter([rows.clone()]),
            Self::Streamed(batches) => batches.clone(),
        }
    }
}

fn sort_group(job: &Job, rows: SpillableBatches, input: &GroupInput) -> Result<SpillableBatches, Halt> {
    if input.order.is_empty() {
        return Ok(rows);
    }
    let mut sorted = SpillableBatches::default();
    external_sort(job, rows, &input.fields, &input.order, &mut |chunk| {
        for batch in chunk.project(&Vec::from_iter(0..input.payload)).batches(job.sizes().batch_rows) {
            sorted.0.push(job.keep(retain(&batch))?);
        }
        Ok(())
    })?;
    Ok(sorted)
}

/// The rows, and the size of each group.
fn sort_by_group(rows: SpillableBatches, input: &GroupInput, table: &mut GroupTable) -> Result<(Chunk, Vec<usize>)> {
    const BATCH_ROWS: usize = 1 << 12;
    let chunk = concat_chunks(&rows.load()?, &input.fields, &ThisThread)?;
    let mut groups = PoolVec::with_capacity(chunk.len());
    for batch in chunk.project(&input.keys).batches(BATCH_ROWS) {
        groups.extend_from_slice(&table.assign(&batch.columns().collect::<Vec<_>>(), batch.len()));
    }
    let groups = groups.into_array(None);
    let mut sizes = vec![0; table.len()];
    values::<u32>(&groups).iter().for_each(|&group| sizes[group as usize] += 1);

    let by_group = SortColumn::ascending(chunk.width(), Field::new("group", ColumnType::UInt32, false));
    let numbered = Chunk::new(chunk.columns().chain([Column::Flat(groups)]).collect(), chunk.len());
    let sorted = sort_chunk(numbered, &[&[by_group], &*input.order].concat());
    Ok((sorted.project(&(0..input.payload).collect::<Vec<_>>()), sizes))
}
