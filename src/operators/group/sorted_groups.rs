//! Groups whose rows are brought together and put in order, for operators that need the rows themselves.

use std::sync::Arc;

use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, values};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::group::GroupTable;
use crate::kernels::sort::{SortColumn, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::operators::PerBucket;
use crate::runtime::exchange::{Buckets, HashPartitioner, Partitioner, exchange_by, partition_by_hash};
use crate::runtime::{Job, Source, Stream};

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
pub struct GroupedRows {
    pub chunks: Vec<Chunk>,
    pub sizes: Vec<usize>,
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
    let sides = sides.map(|(stream, input)| partition_by_hash(job, stream, &input.keys, true, "a grouping"));
    let sides = sides.collect::<Result<Vec<_>>>()?;
    let rows = sides.iter().map(|side| HashPartitioner::total_rows(job, side)).sum::<Result<usize>>()?;
    let planned_rows = if inputs[0].keys.is_empty() { 0 } else { rows };
    sides.into_iter().map(|side| HashPartitioner::exchange(job, side, planned_rows)).collect()
}

impl Groups {
    /// Groups the chunks of each input, and orders each group by its input's order and then as it came.
    pub fn new(sides: Vec<Vec<Chunk>>, inputs: &[GroupInput]) -> Result<Self> {
        if let [input] = inputs
            && input.keys.is_empty()
            && input.order.is_empty()
        {
            let as_one_group =
                |chunks: Vec<Chunk>| GroupedRows { sizes: vec![chunks.iter().map(Chunk::len).sum()], chunks };
            return Ok(Self { sides: sides.into_iter().map(as_one_group).collect() });
        }
        let key_field = |position: usize| {
            let nullable = inputs.iter().any(|input| input.fields[input.keys[position]].nullable);
            Field { nullable, ..inputs[0].fields[inputs[0].keys[position]].clone() }
        };
        let mut table = GroupTable::for_bucket(&(0..inputs[0].keys.len()).map(key_field).collect::<Vec<_>>());
        let sides = sides.iter().zip(inputs).map(|(chunks, input)| sort_by_group(chunks, input, &mut table));
        let mut sides = sides.collect::<Result<Vec<_>>>()?;
        sides.iter_mut().for_each(|side| side.sizes.resize(table.len(), 0));
        Ok(Self { sides })
    }

    pub fn len(&self) -> usize {
        self.sides[0].sizes.len()
    }

    /// Each group by itself.
    pub fn split(self) -> impl Iterator<Item = Self> {
        let mut starts = vec![0; self.sides.len()];
        (0..self.len()).map(move |group| {
            let next_of = |(side, start): (&GroupedRows, &mut usize)| {
                let size = side.sizes[group];
                *start += size;
                // Several groups always lie in one chunk.
                let chunks = if side.sizes.len() == 1 {
                    side.chunks.clone()
                } else {
                    vec![side.chunks[0].slice(*start - size, size)]
                };
                GroupedRows { chunks, sizes: vec![size] }
            };
            Self { sides: self.sides.iter().zip(&mut starts).map(next_of).collect() }
        })
    }
}

fn sort_by_group(chunks: &[Chunk], input: &GroupInput, table: &mut GroupTable) -> Result<GroupedRows> {
    const BATCH_ROWS: usize = 1 << 12;
    let chunk = concat_chunks(chunks, &input.fields, &ThisThread)?;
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
    Ok(GroupedRows { chunks: vec![sorted.project(&(0..input.payload).collect::<Vec<_>>())], sizes })
}

/// The first `limit` rows of each group.
pub fn first_per_group(job: &Job, stream: Stream, input: &GroupInput, limit: usize) -> Result<Arc<dyn Source>> {
    let input = input.clone();
    let buckets = exchange_groups(job, &[stream], std::slice::from_ref(&input), None)?.remove(0);
    Ok(PerBucket::source(buckets.len(), move |bucket, output| {
        let mut table =
            GroupTable::for_bucket(&input.keys.iter().map(|&key| input.fields[key].clone()).collect::<Vec<_>>());
        let GroupedRows { mut chunks, sizes } = sort_by_group(&buckets.take(bucket), &input, &mut table)?;
        let mut kept = PoolVec::new();
        sizes.iter().fold(0, |start, &size| {
            kept.extend(start..start + limit.min(size) as u32);
            start + size as u32
        });
        output(chunks.remove(0).select(kept.into_scalars()))
    }))
}
