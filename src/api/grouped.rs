//! A data set grouped by a key.

use std::marker::PhantomData;
use std::sync::Arc;

use super::DataSet;
use crate::data::Shape;
use crate::error::Result;
use crate::expr::{Aggregate, Expr, SortExpr};
use crate::operators::row_id::RowId;
use crate::plan::{Grouping, Op, Plan, Scheme};
use crate::runtime::exchange::Partitioner;
use crate::typed::{self, Cols, Columns, Group, Record, Selected, SortKey, View, closures, opaque_debug};

/// The rows of a data set in groups with equal keys `K`. Rows whose key is `None` form a group too.
#[must_use = "a grouping does nothing until it is aggregated"]
pub struct GroupedDataSet<T, K> {
    pub(super) input: DataSet<T>,
    pub(super) groups: Result<GroupBy>,
    key: PhantomData<fn() -> K>,
}

/// All that has been said about the groups.
#[derive(Clone)]
pub(super) struct GroupBy {
    pub key: Shape,
    pub grouping: Grouping,
    pub partitioner: Option<Arc<dyn Partitioner>>,
    pub partitions: usize,
}

impl<T: Record> DataSet<T> {
    /// Groups the rows by a column or a tuple of columns.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let words = env.from_elements(["fox", "owl", "hare"]);
    /// let lengths = words.group_by(|word| word.len()).select(|g| (g.key, g.count()));
    /// assert_eq!(lengths.sort_by(|row| row.0).collect()?, [(3, 2), (4, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn group_by<K: Columns>(&self, key: impl FnOnce(Cols<T>) -> K) -> GroupedDataSet<T, K> {
        let groups = typed::trace_record::<T, K>(&self.shape(), key);
        let groups = groups.map(|key| GroupBy { key: key.shape, ..GroupBy::new(key.exprs, self.env.parallelism()) });
        GroupedDataSet { input: self.clone(), groups, key: PhantomData }
    }

    /// The whole set as one group.
    pub(super) fn grouped(&self) -> GroupedDataSet<T, ()> {
        GroupedDataSet { input: self.clone(), groups: Ok(GroupBy::new(Vec::new(), 1)), key: PhantomData }
    }
}

impl<T: Record, K: Columns> GroupedDataSet<T, K> {
    /// One row per group, from its key and aggregates, in no particular order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sales = Environment::new().from_elements([(1, 10_i64), (2, 5), (1, 30)]);
    /// let totals = sales.group_by(|s| s.0).select(|g| (g.key, g.sum(|s| s.1), g.count()));
    /// assert_eq!(totals.sort_by(|t| t.0).collect()?, [(1, 40, 2), (2, 5, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[doc(alias("agg"))]
    #[track_caller]
    pub fn select<C: Columns>(&self, columns: impl FnOnce(Group<T, K>) -> C) -> DataSet<C::Record> {
        let selected = self.project(|plan, groups| {
            let key = (&groups.key, &groups.grouping.keys[..]);
            let result =
                typed::trace_group(&self.input.shape(), key, groups.row_order(plan), K::take_handles, columns)?;
            Ok((groups.aggregate(plan, result.aggregates.clone()), result))
        });
        selected.tidied_by(1)
    }

    /// Each key with the number of its rows, in no particular order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let rolls = Environment::new().from_elements([6, 2, 6]);
    /// assert_eq!(rolls.group_by(|roll| roll).count().sort_by(|c| c.1).collect()?, [(2, 1), (6, 2)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn count(&self) -> DataSet<(K::Record, i64)> {
        self.select(|group| (group.key, group.count()))
    }

    /// Orders the rows within each group. A further call adds a minor key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let laps = env.from_elements([(7, 62), (7, 58)]).group_by(|lap| lap.0);
    /// assert_eq!(laps.sort_group(|lap| lap.1).select(|g| g.collect(|lap| lap.1)).collect()?, [[58, 62]]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn sort_group<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        self.edit(|groups| {
            typed::trace_order::<T, S>(&self.input.shape(), keys).map(|order| groups.grouping.order.extend(order))
        })
    }

    /// Sends each group to the partition that a closure gives for its key and the number of partitions.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let groups = env.from_elements([1, 2, 2]).group_by(|n| n).with_partitioner(|n, count| n as usize % count);
    /// assert_eq!(groups.select(|g| (g.key, g.count())).collect()?, [(2, 2), (1, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn with_partitioner(
        &self,
        partitioner: impl Fn(View<'_, K::Record>, usize) -> usize + Send + Sync + 'static,
    ) -> Self {
        self.edit(|groups| {
            groups.partitioner = Some(closures::partitioner::<K::Record>(&groups.key, partitioner));
            Ok(())
        })
    }

    /// At most the first `n` rows of each group, by [`sort_group`](Self::sort_group) and then in input order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let laps = env.from_elements([(7, 62), (7, 58), (7, 60)]).group_by(|lap| lap.0);
    /// assert_eq!(laps.sort_group(|lap| lap.1).first(2).collect()?, [(7, 58), (7, 60)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn first(&self, n: usize) -> DataSet<T> {
        self.derive(|plan, groups| Ok(groups.first(plan, n)))
    }
}

impl<T, K> GroupedDataSet<T, K> {
    #[track_caller]
    pub(super) fn derive<U>(&self, step: impl FnOnce(&Plan, GroupBy) -> Result<Plan>) -> DataSet<U> {
        self.input.derive(|plan| step(plan, self.groups.clone()?))
    }

    #[track_caller]
    pub(super) fn project<U>(&self, step: impl FnOnce(&Plan, GroupBy) -> Result<(Plan, Selected)>) -> DataSet<U> {
        self.input.project(|plan| step(plan, self.groups.clone()?))
    }

    fn edit(&self, change: impl FnOnce(&mut GroupBy) -> Result<()>) -> Self {
        Self { groups: self.groups.clone().and_then(|mut groups| change(&mut groups).map(|()| groups)), ..self.clone() }
    }
}

impl GroupBy {
    fn new(keys: Vec<Expr>, partitions: usize) -> Self {
        Self {
            key: Shape::Tuple(Vec::new()),
            grouping: Grouping { keys, order: Vec::new() },
            partitioner: None,
            partitions,
        }
    }

    /// The sort keys and then the position in the input, a column that [`aggregate`](Self::aggregate) adds if it is read.
    pub fn row_order(&self, input: &Plan) -> Vec<SortExpr> {
        let expr = with_position(input).column(input.width());
        [&self.grouping.order[..], &[SortExpr { expr, descending: false, nulls_first: false }]].concat()
    }

    /// The same partitions with other keys, and so without the partitioner.
    pub fn by(&self, keys: Vec<Expr>) -> Self {
        Self::new(keys, self.partitions)
    }

    pub fn aggregate(&self, input: &Plan, aggregates: Vec<Aggregate>) -> Plan {
        let groups = positioned(input, &aggregates).aggregate(self.grouping.keys.clone(), aggregates, self.partitions);
        self.placed(&groups, groups.columns().take(self.grouping.keys.len()).collect())
    }

    pub fn first(&self, input: &Plan, limit: usize) -> Plan {
        let first = input.then_in(Op::FirstPerGroup { grouping: self.grouping.clone(), limit }, self.partitions);
        self.placed(&first, self.grouping.keys.clone())
    }

    /// The rows of `plan`, moved to where the partitioner wants them if there is one.
    pub fn placed(&self, plan: &Plan, keys: Vec<Expr>) -> Plan {
        match self.partitioner.clone() {
            None => plan.clone(),
            partitioner => plan.then_in(Op::Partition(Scheme::Keyed { keys, partitioner }), self.partitions),
        }
    }
}

/// The input, with the position of each row if the aggregates read it.
pub(super) fn positioned(input: &Plan, aggregates: &[Aggregate]) -> Plan {
    let read = Expr::columns_of(aggregates.iter().filter_map(|aggregate| aggregate.argument.as_ref()));
    if read.contains(&input.width()) { with_position(input) } else { input.clone() }
}

fn with_position(plan: &Plan) -> Plan {
    plan.with_row_ids(RowId::Position).pick(&(1..=plan.width()).chain([0]).collect::<Vec<_>>())
}

impl<T, K> Clone for GroupedDataSet<T, K> {
    fn clone(&self) -> Self {
        Self { input: self.input.clone(), groups: self.groups.clone(), key: PhantomData }
    }
}

opaque_debug!([T, K] GroupedDataSet<T, K>);
