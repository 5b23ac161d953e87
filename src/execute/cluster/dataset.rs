//! Rows that lie on the cluster, as the driver knows them: where they are and how many.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::runtime::even_runs;

pub type DatasetId = u64;

/// The output of a stage, or an upload of the driver's. Each of its partitions is some messages.
#[derive(Serialize, Deserialize)]
pub struct Dataset {
    pub id: DatasetId,
    pub partitions: Vec<Totals>,
    /// On the driver, where its id goes once nothing refers to it.
    #[serde(skip)]
    pub released: Option<Arc<Mutex<Vec<DatasetId>>>>,
}

/// Of some messages.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub rows: usize,
    pub bytes: usize,
    /// Shows a reader whether a task that was run again has made what it made at first.
    pub digest: u64,
}

/// A dataset in the buckets that are the morsels of its reader.
#[derive(Clone, Serialize, Deserialize)]
pub struct RemoteRows {
    pub dataset: Arc<Dataset>,
    pub buckets: Vec<Bucket>,
    /// How many buckets each logical partition has.
    pub partition_sizes: Vec<usize>,
}

/// The first rows of some partitions of a dataset.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bucket {
    pub partitions: Range<usize>,
    pub rows: usize,
}

impl Drop for Dataset {
    fn drop(&mut self) {
        self.released.iter().for_each(|released| released.lock().push(self.id));
    }
}

impl Totals {
    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.bytes += other.bytes;
        self.digest = self.digest.wrapping_add(other.digest);
    }
}

impl RemoteRows {
    /// Each of `partitions` is a bucket, and each bucket a logical partition.
    pub fn of(dataset: &Arc<Dataset>, partitions: impl IntoIterator<Item = usize>) -> Self {
        let bucket = |own: usize| Bucket { partitions: own..own + 1, rows: dataset.partitions[own].rows };
        let buckets = Vec::from_iter(partitions.into_iter().map(bucket));
        Self { dataset: dataset.clone(), partition_sizes: vec![1; buckets.len()], buckets }
    }

    pub fn rows(&self) -> usize {
        self.buckets.iter().map(|bucket| bucket.rows).sum()
    }

    pub fn bytes(&self) -> usize {
        let partitions = self.buckets.iter().flat_map(|bucket| &self.dataset.partitions[bucket.partitions.clone()]);
        partitions.map(|totals| totals.bytes).sum()
    }

    /// Deals the buckets out evenly, unless they are in so many logical partitions already.
    pub fn in_partitions(mut self, count: usize) -> Self {
        if self.partition_sizes.len() != count {
            self.partition_sizes = even_runs(self.buckets.len(), count).iter().map(ExactSizeIterator::len).collect();
        }
        self
    }

    /// Makes one bucket of each logical partition.
    pub fn merged(&self) -> Self {
        let mut rest = &self.buckets[..];
        let merge = |&size: &usize| {
            let own = rest.split_off(..size).expect("the sizes add up to the buckets");
            let ends = own.first().zip(own.last());
            let partitions = ends.map_or(0..0, |(first, last)| first.partitions.start..last.partitions.end);
            Bucket { partitions, rows: own.iter().map(|bucket| bucket.rows).sum() }
        };
        let buckets = Vec::from_iter(self.partition_sizes.iter().map(merge));
        Self { dataset: self.dataset.clone(), partition_sizes: vec![1; buckets.len()], buckets }
    }

    pub fn first(mut self, mut limit: usize) -> Self {
        for bucket in &mut self.buckets {
            bucket.rows = bucket.rows.min(limit);
            limit -= bucket.rows;
        }
        self
    }
}

/// The partitions of a dataset whose rows keep their order, and their logical partitions.
///
/// The morsels are cut into a fixed number of runs, and a run again wherever a logical partition ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OrderedLayout {
    runs: usize,
    most_logical_partitions: usize,
}

impl OrderedLayout {
    pub fn new(tasks: usize, most_logical_partitions: usize) -> Self {
        // The next stage may have more tasks, but each partition has a cost for every task.
        Self { runs: tasks * (256 / tasks).clamp(1, 8), most_logical_partitions }
    }

    pub fn partitions(self) -> usize {
        self.runs + self.most_logical_partitions
    }

    /// For each logical partition, the partition of each of its morsels. `sizes` has their numbers.
    pub fn of_morsels(self, sizes: &[usize]) -> Vec<Vec<usize>> {
        let (morsels, mut next) = (sizes.iter().sum::<usize>(), 0..);
        let partitions = |(logical, &size): (usize, &usize)| {
            next.by_ref().take(size).map(|morsel| morsel * self.runs / morsels + logical).collect()
        };
        sizes.iter().enumerate().map(partitions).collect()
    }

    pub fn rows(self, dataset: &Arc<Dataset>, sizes: &[usize]) -> RemoteRows {
        let mut partitions = self.of_morsels(sizes);
        partitions.iter_mut().for_each(Vec::dedup);
        RemoteRows {
            partition_sizes: partitions.iter().map(Vec::len).collect(),
            ..RemoteRows::of(dataset, partitions.concat())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordered_partition_has_one_task_and_one_logical_partition() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (tasks, sizes) =
                (random.usize(1..70), Vec::from_iter((0..random.usize(1..9)).map(|_| random.usize(..90))));
            let layout = OrderedLayout::new(tasks, sizes.len());
            let runs = even_runs(sizes.iter().sum(), tasks).into_iter().enumerate();
            let task_of_morsel = runs.flat_map(|(task, morsels)| morsels.map(move |_| task));
            let logical = layout.of_morsels(&sizes).into_iter().enumerate();
            let placed = logical.flat_map(|(logical, own)| own.into_iter().map(move |partition| (partition, logical)));
            let placed = Vec::from_iter(placed.zip(task_of_morsel));
            assert!(placed.is_sorted_by(|a, b| a == b || a.0.0 < b.0.0));
            assert!(placed.iter().all(|((partition, _), _)| *partition < layout.partitions()));
        }
    }
}
