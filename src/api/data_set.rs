//! The data set, and its simplest operators.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

use super::Environment;
use crate::data::{RowShapes, Shape};
use crate::error::{Error, Result};
use crate::expr::SortExpr;
use crate::io::Layout;
use crate::plan::{LoopDependency, Op, Plan};
use crate::typed::{self, Cols, Columns, Condition, Record, Selected, SortKey, shape_of};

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
    /// How many nodes at the top of the plan only tidy up. Calls such as `name` mean the operator below them.
    pub(super) tidying: usize,
    /// For the `Row`s in `T`, which take the first of these.
    pub(super) rows: RowShapes,
    record: PhantomData<fn() -> T>,
}

impl<T> DataSet<T> {
    /// Every method that leads here tracks its caller, so that operators know their line in the program.
    #[track_caller]
    pub(super) fn new(env: &Environment, plan: Result<Plan>) -> Self {
        let origin = Some(Location::caller());
        let plan = plan.map(|plan| plan.made_at(origin));
        Self { env: env.clone(), plan, tidying: 0, rows: RowShapes::default(), record: PhantomData }
    }

    pub(super) fn tidied_by(self, nodes: usize) -> Self {
        Self { tidying: nodes, ..self }
    }

    pub(super) fn with_rows(self, rows: RowShapes) -> Self {
        Self { rows, ..self }
    }

    /// A set whose `Row`s are those of the shape that comes with its plan.
    #[track_caller]
    pub(super) fn shaped(env: &Environment, made: Result<(Plan, Shape)>) -> Self {
        let rows = made.as_ref().map(|(_, shape)| RowShapes::of(shape)).unwrap_or_default();
        Self::new(env, made.map(|(plan, _)| plan)).with_rows(rows)
    }

    pub(super) fn plan(&self) -> Result<&Plan> {
        self.plan.as_ref().map_err(Clone::clone)
    }

    /// The set whose plan `step` makes from this one's. The first fault in a program is the one reported.
    #[track_caller]
    pub(super) fn derive<U>(&self, step: impl FnOnce(&Plan) -> Result<Plan>) -> DataSet<U> {
        DataSet::new(&self.env, self.plan().and_then(step)).with_rows(self.rows.clone())
    }

    /// The set of what a column closure returned, over the plan that `step` gives with it.
    #[track_caller]
    pub(super) fn project<U>(&self, step: impl FnOnce(&Plan) -> Result<(Plan, Selected)>) -> DataSet<U> {
        let projected = |(plan, Selected { shape, exprs, .. }): (Plan, _)| (plan.project(exprs, shape.leaves()), shape);
        DataSet::shaped(&self.env, self.plan().and_then(step).map(projected))
    }

    /// The plan of a second input.
    pub(super) fn plan_of<'a, U>(&self, other: &'a DataSet<U>) -> Result<&'a Plan> {
        self.env.check_is(&other.env)?;
        other.plan()
    }
}

impl<T: Record> DataSet<T> {
    pub(super) fn shape(&self) -> Shape {
        self.rows.fill(shape_of::<T>())
    }

    pub(super) fn layout(&self) -> Layout {
        Layout::of(&self.shape())
    }

    /// Computes a new record from the columns of each row.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let boxes = Environment::new().from_elements([("small", 2, 3), ("large", 10, 20)]);
    /// let areas = boxes.select(|(name, width, height)| (name, width * height));
    /// assert_eq!(areas.collect()?, [("small".to_owned(), 6), ("large".to_owned(), 200)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[doc(alias("with_columns"))]
    #[track_caller]
    pub fn select<C: Columns>(&self, columns: impl FnOnce(Cols<T>) -> C) -> DataSet<C::Record> {
        self.project(|plan| Ok((plan.clone(), typed::trace_record::<T, C>(&self.shape(), columns)?)))
    }

    /// Keeps the rows for which a condition on their columns is true. `None` is not true.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let scores = env.from_elements([Some(3), None, Some(8)]);
    /// assert_eq!(scores.filter_by(|score| score.gt(5)).collect()?, [Some(8)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn filter_by<C: Condition>(&self, condition: impl FnOnce(Cols<T>) -> C) -> Self {
        self.derive(|plan| Ok(plan.filter(typed::trace::<T, C>(&self.shape(), condition)?[0].conjuncts())))
    }

    /// The rows of this set and then those of another. Duplicates stay.
    ///
    /// The fields of `Row`s are matched by their exact names. One that a side lacks is `None` in its rows.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([1, 2]).union(&env.from_elements([2])).collect()?, [1, 2, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[doc(alias("concat", "union_all"))]
    #[track_caller]
    pub fn union(&self, other: &Self) -> Self {
        Self::shaped(&self.env, self.aligned_with(other).map(|([first, second], shape)| (first.union(&second), shape)))
    }

    /// At most the first `n` rows. After [`sort_by`](Self::sort_by) this is a top-k, which holds little more than `n`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([5, 9, 1]).sort_by(|n| n.desc()).first(2).collect()?, [9, 5]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[doc(alias("limit", "head", "take"))]
    #[track_caller]
    pub fn first(&self, n: usize) -> Self {
        self.derive(|plan| Ok(plan.then_in(Op::First(n), 1)))
    }

    /// Each different row once, in no particular order.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([2, 1, 2]).distinct().sort_by(|n| n).collect()?, [1, 2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[doc(alias("unique"))]
    #[track_caller]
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
    #[doc(alias("sort", "order_by"))]
    #[track_caller]
    pub fn sort_by<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        self.derive(|plan| {
            let order = typed::trace_order::<T, S>(&self.shape(), keys)?;
            Ok(plan.then_in(Op::Sort { order, per_partition: false }, self.env.parallelism()))
        })
    }

    /// Sorts each logical partition by itself. A call that directly follows another adds a minor key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let halves = env.generate_sequence(1, 4);
    /// assert_eq!(halves.sort_partition(|n| n.desc()).collect()?, [2, 1, 4, 3]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn sort_partition<S: SortKey>(&self, keys: impl FnOnce(Cols<T>) -> S) -> Self {
        self.derive(|plan| Ok(sorted_per_partition(plan, typed::trace_order::<T, S>(&self.shape(), keys)?)))
    }

    /// Keeps the result in memory once a job has computed it, so that later jobs start from there.
    ///
    /// The memory counts against the limit until this set, and every set made from it, is dropped.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let squares = env.generate_sequence(1, 100).map(|n| n * n).cache();
    /// assert_eq!((squares.count()?, squares.max(|n| n).collect()?), (100, vec![10_000]));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn cache(&self) -> Self {
        self.derive(|plan| match plan.varies {
            LoopDependency::Never => Ok(plan.then(Op::Cache { id: self.env.engine()?.caches.new_id(), rows: None })),
            _ => Err(Error::plan("`cache` is used on a set that changes with each round of a loop").with_help(
                "cache the loop's result; within a round, a set that is used twice is computed once anyway",
            )),
        })
    }
}

fn sorted_per_partition(plan: &Plan, minor: Vec<SortExpr>) -> Plan {
    match &plan.op {
        Op::Sort { order: major, per_partition: true } => {
            plan.with_op(Op::Sort { order: [major.clone(), minor].concat(), per_partition: true })
        }
        _ => plan.then(Op::Sort { order: minor, per_partition: true }),
    }
}

impl<T> Clone for DataSet<T> {
    fn clone(&self) -> Self {
        Self::new(&self.env, self.plan.clone()).tidied_by(self.tidying).with_rows(self.rows.clone())
    }
}

impl<T> fmt::Debug for DataSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DataSet<{}>", std::any::type_name::<T>())
    }
}
