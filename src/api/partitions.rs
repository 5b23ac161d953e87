//! The operators that place rows in logical partitions, or that show where they are.

use super::DataSet;
use crate::error::Result;
use crate::operators::row_id::RowId;
use crate::plan::{Op, Plan, Scheme};
use crate::typed::{self, Cols, Columns, Record, SortKey, View, closures, shape_of};

impl<T: Record> DataSet<T> {
    /// Sends rows with equal keys to one partition. Which one is not promised.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let sizes = env.from_elements([7, 7, 7]).partition_by_hash(|n| n).count_elements_per_partition();
    /// assert_eq!(sizes.select(|(_, rows)| rows).sort_by(|rows| rows).collect()?, [0, 3]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn partition_by_hash<K: Columns>(&self, key: impl FnOnce(Cols<T>) -> K) -> Self {
        self.partition(typed::trace::<T, K>(&self.shape(), key).map(|keys| Scheme::Keyed { keys, partitioner: None }))
    }

    /// Makes partitions of about one size, in which keys ascend from each to the next. Equal keys share one.
    ///
    /// With [`sort_partition`](Self::sort_partition) on the same keys after it, the whole set is sorted.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let ranges = env.from_elements([4, 1, 3, 2]).partition_by_range(|n| n);
    /// assert_eq!(ranges.sort_partition(|n| n).collect()?, [1, 2, 3, 4]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn partition_by_range<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        self.partition(typed::trace_order::<T, S>(&self.shape(), keys).map(Scheme::Range))
    }

    /// Sends each row to the partition that a closure gives for its key and the number of partitions.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let numbers = Environment::builder().parallelism(2).build().from_elements([1, 2, 3, 4]);
    /// assert_eq!(numbers.partition_custom(|n| n, |n, count| n as usize % count).collect()?, [2, 4, 1, 3]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn partition_custom<K: Columns>(
        &self,
        key: impl FnOnce(Cols<T>) -> K,
        partitioner: impl Fn(View<'_, K::Record>, usize) -> usize + Send + Sync + 'static,
    ) -> Self {
        self.partition(typed::trace_record::<T, K>(&self.shape(), key).map(|key| {
            let partitioner = Some(closures::partitioner::<K::Record>(&key.shape, partitioner));
            Scheme::Keyed { keys: key.exprs, partitioner }
        }))
    }

    /// Deals the rows out to the partitions in turn.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements(0..10).rebalance().count_elements_per_partition().collect()?, [(0, 5), (1, 5)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn rebalance(&self) -> Self {
        self.partition(Ok(Scheme::RoundRobin))
    }

    /// Pairs each row with its position, counted from 0 through the partitions in order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements(['a', 'b']).zip_with_index().collect()?, [(0, 'a'), (1, 'b')]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn zip_with_index(&self) -> DataSet<(i64, T)> {
        self.zip_with(RowId::Index)
    }

    /// Pairs each row with a number that no other row has. Unlike an index, this needs no row to be held.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements(['a', 'a']).zip_with_unique_id().distinct().count()?, 2);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn zip_with_unique_id(&self) -> DataSet<(i64, T)> {
        self.zip_with(RowId::UniqueId)
    }

    /// For each partition, its index and its number of rows.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.generate_sequence(1, 10).count_elements_per_partition().collect()?, [(0, 5), (1, 5)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn count_elements_per_partition(&self) -> DataSet<(i32, i64)> {
        self.derive(|plan| {
            Ok(Plan::new(Op::CountPerPartition, vec![plan.clone()], shape_of::<(i32, i64)>().leaves(), plan.partitions))
        })
    }

    #[track_caller]
    fn partition(&self, scheme: Result<Scheme>) -> Self {
        self.derive(|plan| Ok(plan.then_in(Op::Partition(scheme?), self.env.parallelism())))
    }

    #[track_caller]
    fn zip_with(&self, kind: RowId) -> DataSet<(i64, T)> {
        self.derive(|plan| Ok(plan.with_row_ids(kind)))
    }
}
