//! Range partitioning: rows go to buckets by where their keys stand among a sorted sample.

use super::{MaterializedRows, ShuffleBlock, rows_in, split_into_buckets};
use crate::data::{Chunk, ColumnType, Field, PoolVec, Rows};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::copy_of;
use crate::kernels::hash::mix;
use crate::kernels::size::BATCH_BYTES;
use crate::kernels::sort::{NormalizedKeys, SortColumn, Splitters, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::runtime::{Job, Sizes, SpillableBatches};

/// Enough that buckets come out within about a fifth of one size.
const SAMPLES_PER_BUCKET: usize = 24;
/// A few buckets that the user asked for come out much closer.
const FEWEST_EXACT_SAMPLES: usize = 4096;

/// What becomes of rows whose key is so common that it spans several buckets.
#[derive(Clone, Copy)]
pub enum EqualKeys {
    /// They share a bucket, as a join needs.
    Together,
    /// They are spread in order by their place among this many morsels, which keeps a sort stable and its buckets even.
    Spread { morsels: usize },
}

/// The bounds between buckets.
pub struct Ranges {
    splitters: Splitters,
    buckets: usize,
    equal_keys: EqualKeys,
}

/// The rows of one input, and their keys.
pub type Sortable<'a> = (&'a [ShuffleBlock], &'a [SortColumn]);

impl Ranges {
    /// Bounds that cut the rows of all `inputs` into buckets that fit the cache.
    pub fn fitting(job: &Job, inputs: &[Sortable], equal_keys: EqualKeys) -> Result<Self> {
        let rows = total_rows(inputs);
        let buckets = job.sizes().range_buckets(rows);
        Self::from_sample(job, inputs, rows / (buckets * SAMPLES_PER_BUCKET), buckets, equal_keys)
    }

    /// The last buckets stay empty if there are too few different keys.
    pub fn exactly(job: &Job, inputs: &[Sortable], buckets: usize, equal_keys: EqualKeys) -> Result<Self> {
        let stride = total_rows(inputs) / FEWEST_EXACT_SAMPLES.max(buckets * SAMPLES_PER_BUCKET);
        Self::from_sample(job, inputs, stride, buckets, equal_keys)
    }

    fn from_sample(
        job: &Job,
        inputs: &[Sortable],
        stride: usize,
        buckets: usize,
        equal_keys: EqualKeys,
    ) -> Result<Self> {
        let samples = if buckets > 1 { sample_of_all(job, inputs, stride)? } else { Vec::new() };
        Self::from_keys(&samples, inputs[0].1, buckets, equal_keys)
    }

    /// The sample that one of several `tasks` adds. It is shuffled, so that any number of its first rows is a sample too.
    pub fn sample_of_task(job: &Job, input: Sortable, tasks: usize) -> Result<Chunk> {
        /// How many times its share of the rows a task may have, and still be sampled in full.
        const SKEW: usize = 4;
        let wanted = FEWEST_EXACT_SAMPLES.max(SAMPLES_PER_BUCKET << job.sizes().bucket_bits());
        let own = (SKEW * wanted / tasks).clamp(SAMPLES_PER_BUCKET, wanted);
        let fields = Vec::from_iter(input.1.iter().map(|key| key.field.clone()));
        let keys = concat_chunks(&sample_of_all(job, &[input], rows_in(input.0) / own)?, &fields, &ThisThread)?;
        let mut rows = Vec::from_iter(0..keys.len() as u32);
        rows.sort_unstable_by_key(|&row| mix(row.into()));
        Ok(copy_of(&keys.select(rows.into())))
    }

    /// `samples` have just the key columns of `order`.
    pub fn from_keys(samples: &[Chunk], order: &[SortColumn], buckets: usize, equal_keys: EqualKeys) -> Result<Self> {
        let order = order.iter().enumerate().map(|(column, key)| SortColumn { column, ..key.clone() });
        let order: Vec<_> = order.collect();
        let fields: Vec<Field> = order.iter().map(|key| key.field.clone()).collect();
        let sorted = sort_chunk(concat_chunks(samples, &fields, &ThisThread)?, &order);
        let last_rows = last_of_each_bucket(&NormalizedKeys::new(&sorted, &order), buckets, equal_keys);
        Ok(Self {
            splitters: Splitters::new(NormalizedKeys::new(&sorted.select(last_rows), &order)),
            buckets,
            equal_keys,
        })
    }

    /// Exchanges `blocks`, which are in order. Runs that are sorted already are not copied.
    pub fn exchange(&self, job: &Job, blocks: Vec<ShuffleBlock>, order: &[SortColumn]) -> Result<MaterializedRows> {
        let cut = job.map(runs_of(blocks, job.sizes()), |run| {
            let (morsel, mut buckets) = (run[0].morsel, PoolVec::with_capacity(rows_in(&run)));
            let mut chunks = Vec::new();
            for blocks in run.chunk_by(|a, b| a.morsel == b.morsel) {
                for chunk in SpillableBatches::from_iter(blocks.iter().cloned()).load()? {
                    self.classify(&chunk, blocks[0].morsel, order, &mut buckets);
                    chunks.push(chunk);
                }
            }
            drop(run);
            split_into_buckets(job, morsel, &chunks, &buckets, self.buckets)
        })?;
        Ok(MaterializedRows::exchange(cut.into_iter().flatten().collect(), self.buckets))
    }

    fn classify(&self, chunk: &Chunk, morsel: usize, order: &[SortColumn], buckets: &mut PoolVec<u16>) {
        let filled = buckets.len();
        if self.buckets == 1 {
            return buckets.resize(filled + chunk.len(), 0);
        }
        let share = match self.equal_keys {
            EqualKeys::Together => 0,
            EqualKeys::Spread { morsels } => (256 * morsel / morsels) as u32,
        };
        let buckets_of = |digits: &NormalizedKeys| {
            let bucket = |&[less, not_more]: &[u16; 2]| less + ((u32::from(not_more - less) + 1) * share / 256) as u16;
            PoolVec::from_exact(self.splitters.standings(digits).iter().map(bucket))
        };
        let digits = NormalizedKeys::new(chunk, order);
        if digits.is_sorted() {
            let ends =
                buckets_of(&NormalizedKeys::new(&chunk.clone().select(vec![0, chunk.len() as u32 - 1].into()), order));
            if ends[0] == ends[1] {
                return buckets.resize(filled + chunk.len(), ends[0]);
            }
        }
        buckets.extend_from_slice(&buckets_of(&digits));
    }
}

/// The keys of one row in about every `stride`. They cannot spill, so long keys are picked more rarely.
fn sample_of_all(job: &Job, inputs: &[Sortable], stride: usize) -> Result<Vec<Chunk>> {
    let bytes = inputs.iter().flat_map(|(blocks, order)| blocks.iter().map(|block| key_bytes(block, order)));
    let sample_bytes = job.sizes().task_bytes.max(BATCH_BYTES);
    let stride = stride.max((bytes.sum::<usize>() / sample_bytes).min(total_rows(inputs) / 16)).max(1);
    let samples = inputs.iter().map(|(blocks, order)| sample(job, blocks, order, stride));
    Ok(samples.collect::<Result<Vec<_>>>()?.concat())
}

/// At most what the keys of a block take.
fn key_bytes(block: &ShuffleBlock, order: &[SortColumn]) -> usize {
    match order.iter().any(|key| matches!(key.field.ty, ColumnType::String | ColumnType::List(_))) {
        true => block.rows.bytes(),
        false => block.rows.len() * order.iter().map(|key| key.field.ty.width()).sum::<usize>(),
    }
}

fn total_rows(inputs: &[Sortable]) -> usize {
    inputs.iter().map(|(blocks, _)| rows_in(blocks)).sum()
}

/// Gives each bucket an even share of the sorted samples that are left, so that a heavy key does not starve the next.
fn last_of_each_bucket(sorted: &NormalizedKeys, buckets: usize, equal_keys: EqualKeys) -> Rows {
    let is_tie = |row: usize| {
        matches!(equal_keys, EqualKeys::Together) && row < sorted.rows() && sorted.compare(row - 1, sorted, row).is_eq()
    };
    let mut last_rows = Vec::new();
    let mut start = 0;
    while last_rows.len() + 1 < buckets && start < sorted.rows() {
        let even_end = start + (sorted.rows() - start).div_ceil(buckets - last_rows.len());
        let later = (even_end..).find(|&end| !is_tie(end)).unwrap_or(even_end);
        let earlier = (start + 1..even_end).rfind(|&end| !is_tie(end));
        start = earlier.filter(|earlier| even_end - earlier < later - even_end).unwrap_or(later);
        last_rows.push(start as u32 - 1);
    }
    last_rows.into()
}

/// The keys of one row in every `stride`, at a varying offset so that periodic data does not fool it.
fn sample(job: &Job, blocks: &[ShuffleBlock], order: &[SortColumn], stride: usize) -> Result<Vec<Chunk>> {
    let keys: Vec<_> = order.iter().map(|key| key.column).collect();
    let mut picks = (0..).map(|nth| nth * stride + (mix(nth as u64) >> 32) as usize % stride).peekable();
    let mut first = 0;
    let mut samples = Vec::new();
    for block in blocks {
        let end = first + block.rows.len();
        let rows: Vec<u32> =
            std::iter::from_fn(|| picks.next_if(|&row| row < end)).map(|row| (row - first) as u32).collect();
        if !rows.is_empty() {
            samples.push((block, rows));
        }
        first = end;
    }
    job.map(samples, |(block, rows)| {
        let picked = block.rows.load()?.project(&keys).select(rows.into());
        Ok(copy_of(&picked))
    })
}

/// Runs that are worth a task, each of which is ordered by its first morsel.
fn runs_of(blocks: Vec<ShuffleBlock>, sizes: Sizes) -> Vec<Vec<ShuffleBlock>> {
    let most_rows = rows_in(&blocks).div_ceil(sizes.tasks).max(sizes.batch_rows).min(2 * sizes.morsel_rows);
    let mut runs: Vec<Vec<ShuffleBlock>> = Vec::new();
    let (mut run_rows, mut run_bytes) = (0, 0);
    for block in blocks {
        let has_room = run_rows < most_rows && run_bytes < sizes.task_bytes / 2;
        let (len, bytes) = (block.rows.len(), block.rows.bytes());
        match runs.last_mut() {
            Some(run) if has_room => run.push(block),
            _ => {
                runs.push(vec![block]);
                (run_rows, run_bytes) = (0, 0);
            }
        }
        run_rows += len;
        run_bytes += bytes;
    }
    runs
}
