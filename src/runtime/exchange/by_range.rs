//! Range partitioning: rows go to buckets by where their keys stand among a sorted sample.

use super::{Buckets, Parcel, broadcast, rows_in, split_into_buckets};
use crate::data::{Chunk, Field, PoolVec, Rows};
use crate::error::Result;
use crate::kernels::combine::concat_chunks;
use crate::kernels::gather::copy_of;
use crate::kernels::hash::mix;
use crate::kernels::sort::{Digits, SortColumn, Splitters, sort_chunk};
use crate::kernels::workers::ThisThread;
use crate::runtime::{Job, Pile, Sizes};

/// Enough that buckets come out within about a fifth of one size.
const SAMPLES_PER_BUCKET: usize = 24;
/// A few buckets that the user asked for come out much closer.
const FEWEST_EXACT_SAMPLES: usize = 4096;
/// More streams than this would slow the copying into buckets by more than smaller buckets gain.
const MOST_CACHE_BUCKETS: usize = 256;

/// What becomes of rows whose key is so common that it spans several buckets.
#[derive(Clone, Copy)]
pub enum EqualKeys {
    /// They share a bucket, as a join needs.
    Together,
    /// They are spread in order by their place among this many morsels, which keeps a sort stable and its buckets even.
    Spread { morsels: usize },
}

/// The bounds between buckets, the same on every rank.
pub struct Ranges {
    splitters: Splitters,
    buckets: usize,
    equal_keys: EqualKeys,
}

/// The rows that this rank holds of one input, and their keys.
pub type Sortable<'a> = (&'a [Parcel], &'a [SortColumn]);

impl Ranges {
    /// Bounds that cut the rows of all `inputs` into buckets that fit the cache.
    pub fn fitting(job: &Job, inputs: &[Sortable], equal_keys: EqualKeys) -> Result<Self> {
        let rows = total_rows(job, inputs)?;
        let buckets = rows.div_ceil(job.sizes().bucket_rows_among(rows)).clamp(1, MOST_CACHE_BUCKETS);
        Self::from_sample(job, inputs, rows / (buckets * SAMPLES_PER_BUCKET), buckets, equal_keys)
    }

    /// The last buckets stay empty if there are too few different keys.
    pub fn exactly(job: &Job, inputs: &[Sortable], buckets: usize, equal_keys: EqualKeys) -> Result<Self> {
        let stride = total_rows(job, inputs)? / FEWEST_EXACT_SAMPLES.max(buckets * SAMPLES_PER_BUCKET);
        Self::from_sample(job, inputs, stride, buckets, equal_keys)
    }

    fn from_sample(
        job: &Job,
        inputs: &[Sortable],
        stride: usize,
        buckets: usize,
        equal_keys: EqualKeys,
    ) -> Result<Self> {
        let stride = stride.max(1);
        let sampled = inputs.iter().filter(|_| buckets > 1).map(|(parcels, order)| sample(job, parcels, order, stride));
        let samples = Pile::from_iter(broadcast(job, sampled.collect::<Result<Vec<_>>>()?.concat())?).load()?;

        let order = inputs[0].1.iter().enumerate().map(|(column, key)| SortColumn { column, ..key.clone() });
        let order: Vec<_> = order.collect();
        let fields: Vec<Field> = order.iter().map(|key| key.field.clone()).collect();
        let sorted = sort_chunk(concat_chunks(&samples, &fields, &ThisThread)?, &order);
        let last_rows = last_of_each_bucket(&Digits::new(&sorted, &order), buckets, equal_keys);
        Ok(Self { splitters: Splitters::new(Digits::new(&sorted.select(last_rows), &order)), buckets, equal_keys })
    }

    /// Exchanges `parcels`, which are in order. Runs that are sorted already are not copied.
    pub fn exchange(&self, job: &Job, parcels: Vec<Parcel>, order: &[SortColumn]) -> Result<Buckets> {
        let cut = job.map(runs_of(parcels, job.sizes()), |run| {
            let (morsel, mut buckets) = (run[0].morsel, PoolVec::with_capacity(rows_in(&run)));
            let load = |parcel: Parcel| {
                parcel.rows.load().inspect(|chunk| self.classify(chunk, parcel.morsel, order, &mut buckets))
            };
            let chunks = run.into_iter().map(load).collect::<Result<Vec<_>>>()?;
            split_into_buckets(job, morsel, &chunks, &buckets, self.buckets)
        })?;
        Buckets::exchange(job, cut.into_iter().flatten().collect(), self.buckets)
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
        let buckets_of = |digits: &Digits| {
            let bucket = |&[less, not_more]: &[u16; 2]| less + ((u32::from(not_more - less) + 1) * share / 256) as u16;
            PoolVec::from_exact(self.splitters.standings(digits).iter().map(bucket))
        };
        let digits = Digits::new(chunk, order);
        if digits.is_sorted() {
            let ends = buckets_of(&Digits::new(&chunk.clone().select(vec![0, chunk.len() as u32 - 1].into()), order));
            if ends[0] == ends[1] {
                return buckets.resize(filled + chunk.len(), ends[0]);
            }
        }
        buckets.extend_from_slice(&buckets_of(&digits));
    }
}

fn total_rows(job: &Job, inputs: &[Sortable]) -> Result<usize> {
    job.total(inputs.iter().map(|(parcels, _)| rows_in(parcels)).sum())
}

/// Gives each bucket an even share of the sorted samples that are left, so that a heavy key does not starve the next.
fn last_of_each_bucket(sorted: &Digits, buckets: usize, equal_keys: EqualKeys) -> Rows {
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
fn sample(job: &Job, parcels: &[Parcel], order: &[SortColumn], stride: usize) -> Result<Vec<Parcel>> {
    let keys: Vec<_> = order.iter().map(|key| key.column).collect();
    let mut picks = (0..).map(|nth| nth * stride + (mix(nth as u64) >> 32) as usize % stride).peekable();
    let mut first = 0;
    let mut samples = Vec::new();
    for parcel in parcels {
        let end = first + parcel.rows.len();
        let rows: Vec<u32> =
            std::iter::from_fn(|| picks.next_if(|&row| row < end)).map(|row| (row - first) as u32).collect();
        if !rows.is_empty() {
            samples.push((parcel, rows));
        }
        first = end;
    }
    job.map(samples, |(parcel, rows)| {
        let picked = parcel.rows.load()?.project(&keys).select(rows.into());
        Ok(Parcel { rows: copy_of(&picked).into(), ..*parcel })
    })
}

/// Runs that are worth a task, with no morsel of another rank in between, so that one morsel number orders each.
fn runs_of(parcels: Vec<Parcel>, sizes: Sizes) -> Vec<Vec<Parcel>> {
    let most_rows = rows_in(&parcels).div_ceil(sizes.tasks).max(sizes.batch_rows).min(2 * sizes.morsel_rows);
    let mut runs: Vec<Vec<Parcel>> = Vec::new();
    let (mut run_rows, mut run_bytes, mut last_morsel) = (0, 0, 0);
    for parcel in parcels {
        let follows = parcel.morsel <= std::mem::replace(&mut last_morsel, parcel.morsel) + 1;
        let has_room = run_rows < most_rows && run_bytes < sizes.task_bytes / 2;
        let (len, bytes) = (parcel.rows.len(), parcel.rows.bytes());
        match runs.last_mut() {
            Some(run) if follows && has_room => run.push(parcel),
            _ => {
                runs.push(vec![parcel]);
                (run_rows, run_bytes) = (0, 0);
            }
        }
        run_rows += len;
        run_bytes += bytes;
    }
    runs
}
