//! The data set, and its operators over one input.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::Environment;
use crate::error::Result;
use crate::expr::SortExpr;
use crate::plan::{Op, Plan};
use crate::runtime::Operator;
use crate::typed::{self, Collector, Cols, Columns, Condition, IntoRecord, Record, SortKey, shape_of};

/// A collection of records that has not been computed yet.
///
/// It is a cheap, immutable handle on a plan. Operators build a larger plan and never fail; an action such as
/// [`collect`](Self::collect) runs it and reports whatever is wrong.
///
/// Operators take two kinds of closure. A *column closure* runs once, on [`Cols`], and returns expressions that the
/// optimizer understands. A *row closure* is ordinary Rust that runs for each row.
#[must_use = "a data set does nothing until an action such as `collect` runs it"]
pub struct DataSet<T> {
    pub(super) env: Environment,
    plan: Result<Plan>,
    record: PhantomData<fn() -> T>,
}

impl<T> DataSet<T> {
    pub(super) fn new(env: &Environment, plan: Result<Plan>) -> Self {
        Self { env: env.clone(), plan, record: PhantomData }
    }

    pub(super) fn plan(&self) -> Result<&Plan> {
        self.plan.as_ref().map_err(Clone::clone)
    }

    /// The set whose plan `step` makes from this one's. The first fault in a program is the one reported.
    pub(super) fn derive<U>(&self, step: impl FnOnce(&Plan) -> Result<Plan>) -> DataSet<U> {
        DataSet::new(&self.env, self.plan().and_then(step))
    }

    /// The plan of a second input.
    pub(super) fn plan_of<'a, U>(&self, other: &'a DataSet<U>) -> Result<&'a Plan> {
        self.env.check_is(&other.env)?;
        other.plan()
    }
}

impl<T: Record> DataSet<T> {
    /// Computes a new record from the columns of each row.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let boxes = Environment::new().from_elements([("small", 2, 3), ("large", 10, 20)]);
    /// let areas = boxes.select(|(name, width, height)| (name, width * height));
    /// assert_eq!(areas.collect()?, [("small".to_owned(), 6), ("large".to_owned(), 200)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn select<C: Columns>(&self, columns: impl FnOnce(Cols<T>) -> C) -> DataSet<C::Record> {
        self.derive(|plan| Ok(plan.project(typed::trace::<T, C>(columns)?, shape_of::<C::Record>().leaves())))
    }

    /// Keeps the rows for which a condition on their columns is true. `None` is not true.
    pub fn filter_by<C: Condition>(&self, condition: impl FnOnce(Cols<T>) -> C) -> Self {
        self.derive(|plan| Ok(plan.filter(typed::trace::<T, C>(condition)?[0].conjuncts())))
    }

    /// Turns each row into another by a row closure.
    ///
    /// The closure gets whole, owned rows. Where it needs only some fields, [`Columns::apply`] is faster.
    pub fn map<U: IntoRecord>(&self, function: impl Fn(T) -> U + Send + Sync + 'static) -> DataSet<U::Record> {
        self.closure("map", typed::map_operator(function))
    }

    /// Keeps the rows for which a row closure is true.
    pub fn filter(&self, predicate: impl Fn(&T) -> bool + Send + Sync + 'static) -> Self {
        self.closure("filter", typed::filter_operator(predicate))
    }

    /// Turns each row into all the rows that a row closure returns.
    pub fn flat_map<I>(
        &self,
        function: impl Fn(T) -> I + Send + Sync + 'static,
    ) -> DataSet<<I::Item as IntoRecord>::Record>
    where
        I: IntoIterator<Item: IntoRecord>,
    {
        self.closure("flat_map", typed::flat_map_operator(function))
    }

    /// Turns each row into all the rows that a row closure collects. They may borrow from the input.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let lines = Environment::new().from_elements(["to be", "or not"]);
    /// let words = lines.flat_map_into(|line, out| line.split(' ').for_each(|word| out.collect(word)));
    /// assert_eq!(words.collect()?, ["to", "be", "or", "not"]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn flat_map_into<U: Record>(
        &self,
        function: impl Fn(T, &mut Collector<U>) + Send + Sync + 'static,
    ) -> DataSet<U> {
        self.closure("flat_map_into", typed::flat_map_into_operator(function))
    }

    /// The rows of this set and then those of another. Duplicates stay.
    pub fn union(&self, other: &Self) -> Self {
        self.derive(|plan| Ok(plan.union(self.plan_of(other)?)))
    }

    /// At most the first `n` rows. After [`sort_by`](Self::sort_by) this is a top-k, which holds little more than `n`.
    pub fn first(&self, n: usize) -> Self {
        self.derive(|plan| Ok(plan.then_in(Op::First(n), 1)))
    }

    /// Each different row once, in no particular order.
    pub fn distinct(&self) -> Self {
        self.derive(|plan| Ok(plan.aggregate(plan.columns().collect(), Vec::new(), self.env.parallelism())))
    }

    /// Sorts the whole set. Rows with equal keys keep their order, and `None` comes last unless told.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let scores = Environment::new().from_elements([(7, 1), (9, 2), (7, 0)]);
    /// assert_eq!(scores.sort_by(|s| (s.0.desc(), s.1)).collect()?, [(9, 2), (7, 0), (7, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn sort_by<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        self.derive(|plan| {
            let order = typed::trace_order::<T, S>(keys)?;
            Ok(plan.then_in(Op::Sort { order, per_partition: false }, self.env.parallelism()))
        })
    }

    /// Sorts each logical partition by itself. A call that directly follows another adds a minor key.
    pub fn sort_partition<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        self.derive(|plan| Ok(sorted_per_partition(plan, typed::trace_order::<T, S>(keys)?)))
    }

    pub(super) fn closure<U: Record>(&self, name: &'static str, operator: Arc<dyn Operator>) -> DataSet<U> {
        let fields = shape_of::<U>().leaves();
        self.derive(|plan| Ok(Plan::new(Op::Closure { name, operator }, vec![plan.clone()], fields, plan.partitions)))
    }
}

fn sorted_per_partition(plan: &Plan, minor: Vec<SortExpr>) -> Plan {
    let (input, order) = match &plan.op {
        Op::Sort { order: major, per_partition: true } => (&plan.inputs[0], [major.clone(), minor].concat()),
        _ => (plan, minor),
    };
    input.then(Op::Sort { order, per_partition: true })
}

impl<T> Clone for DataSet<T> {
    fn clone(&self) -> Self {
        Self::new(&self.env, self.plan.clone())
    }
}

impl<T> fmt::Debug for DataSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DataSet<{}>", std::any::type_name::<T>())
    }
}
