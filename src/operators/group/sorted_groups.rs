//! Groups whose rows are brought together and put in order, for operators that need the rows themselves.

use std::borrow::Cow;

use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, values};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::retain;
use crate::kernels::group::GroupTable;
use crate::kernels::sort::{SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::operators::sort::sort_pile;
use crate::runtime::exchange::{
    BucketKeys, Buckets, HashPartitioner, Part, Partitioner, exchange_by, partition_by_hash,
};
use crate::runtime::{Halt, Job, Pile, Pushed, Stream};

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
}

/// The rows of one group after those of another.
pub enum GroupedRows {
    Loaded {
        rows: Chunk,
        sizes: Vec<usize>,
    },
    /// A single group, which need not fit in memory.
    Streamed(Pile),
}

/// Exchanges each input so that equal keys share a bucket, in stream order. A partitioner comes with its bucket count.
pub fn exchange_groups(
    job: &Job,
    streams: &[Stream],
    inputs: &[GroupInput],
    partitioner: Option<(&dyn Partitioner, usize)>,
) -> Result<Vec<Buckets>> {
    let sides = streams.iter().zip(inputs);
    if let Some((partitioner, count)) = partitioner {
        return sides.map(|(stream, input)| exchange_by(job, stream, &input.keys, partitioner, count)).collect();
    }
    let sides = sides.map(|(stream, input)| partition_by_hash(job, stream, &input.keys, true));
    exchange_partitioned(job, sides.collect::<Result<_>>()?, &inputs[0].keys)
}

/// Gives all sides the same number of buckets, which is one if there are no `keys`.
pub(super) fn exchange_partitioned(
    job: &Job,
    sides: Vec<Vec<HashPartitioner>>,
    keys: &[usize],
) -> Result<Vec<Buckets>> {
    let rows = sides.iter().map(|side| HashPartitioner::total_rows(job, side)).sum::<Result<usize>>()?;
    let planned_rows = if keys.is_empty() { 0 } else { rows };
    sides.into_iter().map(|side| HashPartitioner::exchange(job, side, planned_rows)).collect()
}

/// Groups the pile of each input, and orders each group by its input's order and then as it came.
///
/// `visit` gets as many groups at a time as fit in memory, and a larger one by itself.
pub fn in_groups(
    job: &Job,
    piles: Vec<Pile>,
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
    by_key.in_parts(job, piles, &mut |Part { piles, is_oversized }| {
        let mut sides = Vec::new();
        if is_oversized || is_as_it_came {
            for (pile, input) in piles.into_iter().zip(inputs) {
                sides.push(GroupedRows::Streamed(sort_group(job, pile, input)?));
            }
        } else {
            let mut table = GroupTable::for_bucket(&keys);
            let sorted = piles.into_iter().zip(inputs).map(|(pile, input)| sort_by_group(pile, input, &mut table));
            for (rows, mut sizes) in sorted.collect::<Result<Vec<_>>>()? {
                sizes.resize(table.len(), 0);
                sides.push(GroupedRows::Loaded { rows, sizes });
            }
        }
        visit(Groups { sides })
    })
}

impl Groups {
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
                GroupedRows::Streamed(pile) => GroupedRows::Streamed(pile.clone()),
            };
            Self { sides: self.sides.iter().zip(&mut starts).map(next_of).collect() }
        })
    }
}

impl GroupedRows {
    /// Of each group.
    pub fn sizes(&self) -> Cow<'_, [usize]> {
        match self {
            Self::Loaded { sizes, .. } => sizes.into(),
            Self::Streamed(pile) => vec![pile.len()].into(),
        }
    }

    /// The rows of all groups. Computed keys may follow their columns.
    pub fn pile(&self) -> Pile {
        match self {
            Self::Loaded { rows, .. } => Pile::from_iter([rows.clone()]),
            Self::Streamed(pile) => pile.clone(),
        }
    }
}

fn sort_group(job: &Job, rows: Pile, input: &GroupInput) -> Result<Pile, Halt> {
    if input.order.is_empty() {
        return Ok(rows);
    }
    let mut sorted = Pile::default();
    sort_pile(job, rows, &input.fields, &input.order, &mut |chunk| {
        for batch in chunk.project(&Vec::from_iter(0..input.payload)).batches(job.sizes().batch_rows) {
            sorted.0.push(job.keep(retain(&batch))?);
        }
        Ok(())
    })?;
    Ok(sorted)
}

/// The rows, and the size of each group.
fn sort_by_group(rows: Pile, input: &GroupInput, table: &mut GroupTable) -> Result<(Chunk, Vec<usize>)> {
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
