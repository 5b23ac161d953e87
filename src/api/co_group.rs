//! Groups two sets by one key, and hands both groups of each key to a closure.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::iterate::look_up_solution_set;
use super::join::{align_keys, check_partitioned_keys};
use super::rich::{Call, sure};
use super::{DataSet, Environment, Rich};
use crate::data::Shape;
use crate::error::{BoxError, Result};
use crate::expr::{Expr, SortExpr};
use crate::plan::{Body, GroupScope, Grouping, Plan};
use crate::runtime::exchange::Partitioner;
use crate::typed::{
    self, Collector, Cols, Columns, JoinsWith, Lender, Loan, Record, Rows, Selected, SortKey, View, closures,
    opaque_debug,
};

/// A `co_group` of `A` with `B` that still needs its keys.
#[must_use = "a co_group needs `where_` and `equal_to`"]
pub struct CoGroupBuilder<A, B> {
    first: DataSet<A>,
    second: DataSet<B>,
}

/// A `co_group` whose first key is `K`, and which still needs the second.
#[must_use = "a co_group needs `equal_to`"]
pub struct KeyedCoGroupBuilder<A, B, K> {
    inputs: CoGroupBuilder<A, B>,
    first_key: Result<Selected>,
    key: PhantomData<fn() -> K>,
}

/// For each key of either input, the rows of both that have it. Rows whose key is `None` form a group too.
///
/// Without a closure it dereferences to a [`DataSet`] with a pair of `Vec`s for each key.
#[must_use = "a data set does nothing until an action such as `collect` runs it"]
pub struct CoGroupedDataSet<A, B, K> {
    pub(super) env: Environment,
    spec: Result<CoGroupSpec>,
    lists: OnceLock<DataSet<(Vec<A>, Vec<B>)>>,
    key: PhantomData<fn() -> K>,
}

#[derive(Clone)]
struct CoGroupSpec {
    inputs: [Plan; 2],
    shapes: [Shape; 2],
    keys: [Vec<Expr>; 2],
    orders: [Vec<SortExpr>; 2],
    partitioner: Option<Arc<dyn Partitioner>>,
    key_shapes: [Shape; 2],
}

impl<T: Record> DataSet<T> {
    /// Brings together the rows of this set and of `other` that have equal keys.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let (deposits, withdrawals) = (env.from_elements([(7, 50), (7, 20)]), env.from_elements([(7, 30)]));
    /// let balances = deposits.co_group(&withdrawals).where_(|d| d.0).equal_to(|w| w.0).with(|ins, outs, out| {
    ///     out.collect(ins.map(|d| d.1).sum::<i32>() - outs.map(|w| w.1).sum::<i32>());
    /// });
    /// assert_eq!(balances.collect()?, [40]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn co_group<B: Record>(&self, other: &DataSet<B>) -> CoGroupBuilder<T, B> {
        CoGroupBuilder { first: self.clone(), second: other.clone() }
    }
}

impl<A: Record, B: Record> CoGroupBuilder<A, B> {
    /// The key of the first input.
    pub fn where_<K: Columns>(self, key: impl FnOnce(Cols<A>) -> K) -> KeyedCoGroupBuilder<A, B, K> {
        KeyedCoGroupBuilder {
            first_key: typed::trace_record::<A, K>(&self.first.shape(), key),
            inputs: self,
            key: PhantomData,
        }
    }
}

impl<A: Record, B: Record, K: Columns> KeyedCoGroupBuilder<A, B, K> {
    /// The key of the second input. Its types must be the first key's, except for `Option` and the widths of integers.
    pub fn equal_to<K2: Columns>(self, key: impl FnOnce(Cols<B>) -> K2) -> CoGroupedDataSet<A, B, K>
    where
        K: JoinsWith<K2>,
    {
        let CoGroupBuilder { first, second } = self.inputs;
        let spec = || {
            let mut inputs = [first.plan()?.clone(), first.plan_of(&second)?.clone()];
            let (first_key, second_key) = (self.first_key?, typed::trace_record::<B, K2>(&second.shape(), key)?);
            let (mut keys, key_shapes) = ([first_key.exprs, second_key.exprs], [first_key.shape, second_key.shape]);
            align_keys(&mut keys)?;
            look_up_solution_set(&mut inputs, &keys)?;
            let shapes = [first.shape(), second.shape()];
            Ok(CoGroupSpec { inputs, shapes, keys, orders: Default::default(), partitioner: None, key_shapes })
        };
        CoGroupedDataSet::new(&first.env, spec())
    }
}

impl<A: Record, B: Record, K> CoGroupedDataSet<A, B, K> {
    /// Orders the rows of the first input within each group. A further call adds a minor key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let groups = env.from_elements([(7, 2), (7, 1)]).co_group(&env.from_elements([(7, 4), (7, 3)]));
    /// let groups = groups.where_(|a| a.0).equal_to(|b| b.0);
    /// assert_eq!(groups.sort_first_group(|a| a.1).collect()?[0].0, [(7, 1), (7, 2)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn sort_first_group<S: SortKey>(&self, keys: impl FnOnce(Cols<A>) -> S) -> Self {
        self.edit(|spec| typed::trace_order::<A, S>(&spec.shapes[0], keys).map(|order| spec.orders[0].extend(order)))
    }

    /// Orders the rows of the second input within each group. A further call adds a minor key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let groups = env.from_elements([(7, 2), (7, 1)]).co_group(&env.from_elements([(7, 4), (7, 3)]));
    /// let groups = groups.where_(|a| a.0).equal_to(|b| b.0);
    /// assert_eq!(groups.sort_second_group(|b| b.1).collect()?[0].1, [(7, 3), (7, 4)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn sort_second_group<S: SortKey>(&self, keys: impl FnOnce(Cols<B>) -> S) -> Self {
        self.edit(|spec| typed::trace_order::<B, S>(&spec.shapes[1], keys).map(|order| spec.orders[1].extend(order)))
    }

    /// Sends each group to the partition that a closure gives for its key and the number of partitions.
    ///
    /// Both keys must have the same types. The fields of a `Row` have the names of the first key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let groups = env.from_elements([(7, 2), (7, 1)]).co_group(&env.from_elements([(7, 4), (7, 3)]));
    /// let groups = groups.where_(|a| a.0).equal_to(|b| b.0);
    /// assert_eq!(groups.with_partitioner(|_, _| 1).count_elements_per_partition().collect()?, [(0, 0), (1, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn with_partitioner(
        &self,
        partitioner: impl Fn(View<'_, K::Record>, usize) -> usize + Send + Sync + 'static,
    ) -> Self
    where
        K: Columns,
    {
        self.edit(|spec| {
            spec.partitioner = Some(closures::partitioner::<K::Record>(&spec.key_shapes[0], partitioner));
            check_partitioned_keys(spec.key_shapes.each_ref())
        })
    }

    /// Calls a row closure once for each key, with its rows in both inputs. One of the two may have none.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let groups = env.from_elements([(7, 2), (7, 1)]).co_group(&env.from_elements([(7, 4), (7, 3)]));
    /// let groups = groups.where_(|a| a.0).equal_to(|b| b.0);
    /// assert_eq!(groups.with(|first, second, out| out.collect(first.count() + second.count())).collect()?, [4]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn with<U: Record>(
        &self,
        function: impl Fn(Rows<'_, A>, Rows<'_, B>, &mut Collector<U>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().with(move |first, second, out, ()| function(first, second, out))
    }

    /// [`with`](Self::with) that can fail.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let groups = env.from_elements([(7, 2), (7, 1)]).co_group(&env.from_elements([(7, 4), (7, 3)]));
    /// let groups = groups.where_(|a| a.0).equal_to(|b| b.0);
    /// let sizes = groups.try_with(|first, _, out| u8::try_from(first.count()).map(|size| out.collect(size)));
    /// assert_eq!(sizes.collect()?, [2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn try_with<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(Rows<'_, A>, Rows<'_, B>, &mut Collector<U>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.rich().try_with(move |first, second, out, ()| function(first, second, out))
    }

    fn new(env: &Environment, spec: Result<CoGroupSpec>) -> Self {
        Self { env: env.clone(), spec, lists: OnceLock::new(), key: PhantomData }
    }

    fn edit(&self, change: impl FnOnce(&mut CoGroupSpec) -> Result<()>) -> Self {
        Self::new(&self.env, self.spec.clone().and_then(|mut spec| change(&mut spec).map(|()| spec)))
    }
}

impl<A: Record, B: Record, K, L: Lender> Rich<CoGroupedDataSet<A, B, K>, L> {
    /// [`CoGroupedDataSet::with`] with a loan.
    #[track_caller]
    pub fn with<U: Record>(
        &self,
        function: impl Fn(Rows<'_, A>, Rows<'_, B>, &mut Collector<U>, Loan<'_, L>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.try_with(move |first, second, out, loan| {
            function(first, second, out, loan);
            sure(())
        })
    }

    /// [`CoGroupedDataSet::try_with`] with a loan.
    #[track_caller]
    pub fn try_with<U: Record, E: Into<BoxError>>(
        &self,
        function: impl Fn(Rows<'_, A>, Rows<'_, B>, &mut Collector<U>, Loan<'_, L>) -> Result<(), E> + Send + Sync + 'static,
    ) -> DataSet<U> {
        let closure = closures::co_groups(self.lenders.clone(), function);
        self.finish(self.input.spec.clone().map(|CoGroupSpec { inputs, shapes, keys, orders, partitioner, .. }| {
            let groupings = keys.into_iter().zip(orders).map(|(keys, order)| Grouping { keys, order }).collect();
            Call {
                method: "co_group",
                inputs: inputs.into_iter().zip(shapes).collect(),
                body: Body::Groups { closure, groupings, scope: GroupScope::WholeSet(partitioner) },
                partitions: self.input.env.parallelism(),
            }
        }))
    }
}

impl<A: Record, B: Record, K> Deref for CoGroupedDataSet<A, B, K> {
    type Target = DataSet<(Vec<A>, Vec<B>)>;

    #[track_caller]
    fn deref(&self) -> &Self::Target {
        let lists = self.with(|first, second, out| out.collect((Vec::from_iter(first), Vec::from_iter(second))));
        self.lists.get_or_init(|| lists)
    }
}

impl<A: Record, B: Record, K> From<CoGroupedDataSet<A, B, K>> for DataSet<(Vec<A>, Vec<B>)> {
    #[track_caller]
    fn from(groups: CoGroupedDataSet<A, B, K>) -> Self {
        Self::clone(&groups)
    }
}

impl<A, B, K> Clone for CoGroupedDataSet<A, B, K> {
    fn clone(&self) -> Self {
        Self { env: self.env.clone(), spec: self.spec.clone(), lists: self.lists.clone(), key: PhantomData }
    }
}

impl<A, B> Clone for CoGroupBuilder<A, B> {
    fn clone(&self) -> Self {
        Self { first: self.first.clone(), second: self.second.clone() }
    }
}

impl<A, B, K> Clone for KeyedCoGroupBuilder<A, B, K> {
    fn clone(&self) -> Self {
        Self { inputs: self.inputs.clone(), first_key: self.first_key.clone(), key: PhantomData }
    }
}

opaque_debug!([A, B] CoGroupBuilder<A, B>, [A, B, K] KeyedCoGroupBuilder<A, B, K>, [A, B, K] CoGroupedDataSet<A, B, K>);
