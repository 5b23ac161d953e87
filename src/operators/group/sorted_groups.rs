//! Groups whose rows are brought together and put in order, for operators that need the rows themselves.

use std::sync::Arc;

use crate::data::{Chunk, Column, ColumnType, Field, PoolVec, Rows, values};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::group::GroupTable;
use crate::kernels::sort::{Digits, SortColumn, sorted_rows};
use crate::kernels::workers::ThisThread;
use crate::operators::PerBucket;
use crate::runtime::exchange::{HashPartitioner, partition_by_hash};
use crate::runtime::{Job, Source, Stream};

/// The first `limit` rows of each group, by `order` and then in input order.
pub fn first_per_group(
    job: &Job,
    input: &Stream,
    fields: &[Field],
    keys: &[usize],
    order: &[SortColumn],
    limit: usize,
) -> Result<Arc<dyn Source>> {
    let partitioners = partition_by_hash(job, input, keys, true, "a grouping")?;
    let rows = HashPartitioner::total_rows(job, &partitioners)?;
    let buckets = HashPartitioner::exchange(job, partitioners, rows)?;

    let (fields, keys, order) = (fields.to_vec(), keys.to_vec(), order.to_vec());
    Ok(PerBucket::source(buckets.len(), move |bucket, output| {
        let chunk = concat_chunks(&buckets.take(bucket), &fields, &ThisThread)?;
        let (rows, sizes) = sort_groups(&chunk, &fields, &keys, &order);
        let mut kept = PoolVec::new();
        sizes.iter().fold(0, |start, &size| {
            kept.extend_from_slice(&rows[start..start + limit.min(size)]);
            start + size
        });
        output(chunk.select(kept.into_scalars()))
    }))
}

/// The rows group by group, and the size of each group.
fn sort_groups(chunk: &Chunk, fields: &[Field], keys: &[usize], order: &[SortColumn]) -> (Rows, Vec<usize>) {
    const BATCH_ROWS: usize = 1 << 12;
    let mut table = GroupTable::for_bucket(&keys.iter().map(|&key| fields[key].clone()).collect::<Vec<_>>());
    let mut groups = PoolVec::with_capacity(chunk.len());
    for batch in chunk.project(keys).batches(BATCH_ROWS) {
        groups.extend_from_slice(&table.assign(&batch.columns().collect::<Vec<_>>(), batch.len()));
    }
    let groups = groups.into_array(None);
    let mut sizes = vec![0; table.len()];
    values::<u32>(&groups).iter().for_each(|&group| sizes[group as usize] += 1);

    let by_group = SortColumn::ascending(chunk.width(), Field::new("group", ColumnType::UInt32, false));
    let numbered = Chunk::new(chunk.columns().chain([Column::Flat(groups)]).collect(), chunk.len());
    let rows = sorted_rows(&Digits::new(&numbered, &[&[by_group], order].concat()));
    (rows.unwrap_or_else(|| PoolVec::from_exact(0..chunk.len() as u32).into_scalars()), sizes)
}
