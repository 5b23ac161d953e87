//! Flink's aggregations, which keep the record type and replace some of its fields.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::grouped::GroupBy;
use super::{DataSet, GroupedDataSet};
use crate::data::Field;
use crate::error::{Error, Result};
use crate::expr::aggregate::any::AnyValue;
use crate::expr::aggregate::min_max::Max;
use crate::expr::aggregate::min_max::Min;
use crate::expr::aggregate::sum::Sum;
use crate::expr::{Aggregate, Expr};
use crate::io::Layout;
use crate::plan::Plan;
use crate::typed::{self, Cols, Columns, Record, SingleColumn, SummableColumn, opaque_debug};

/// What [`DataSet::aggregate`] computes over a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Aggregation {
    /// The sum, in the field's own type. It is an error if it does not fit.
    Sum,
    /// The least value.
    Min,
    /// The greatest value.
    Max,
}

/// A row per group, or one for a whole set that is not empty, in which some fields are aggregates.
///
/// The other fields all come from one row of the group, and which is not promised. It dereferences to a [`DataSet`].
///
/// ```
/// # use arrowset::prelude::*;
/// let readings = Environment::new().from_elements([(1, 10, 0.5), (1, 30, 2.5)]);
/// let summary = readings.group_by(|r| r.0).sum(|r| r.1).and_max(|r| r.2);
/// assert_eq!(summary.collect()?, [(1, 40, 2.5)]);
/// # Ok::<(), arrowset::Error>(())
/// ```
#[must_use = "a data set does nothing until an action such as `collect` runs it"]
pub struct AggregateDataSet<T> {
    result: DataSet<T>,
    input: DataSet<T>,
    recipe: Result<Recipe>,
}

#[derive(Clone)]
struct Recipe {
    groups: GroupBy,
    /// By leaf, so that naming a field again replaces its aggregate.
    aggregations: BTreeMap<usize, Aggregation>,
}

/// The three shorthands, under the names and attributes given, for a type with the method `$general`.
macro_rules! shorthands {
    ($($general:ident).+: $(#[$on_sum:meta])* $sum:ident, $(#[$on_min:meta])* $min:ident, $(#[$on_max:meta])* $max:ident) => {
        $(#[$on_sum])*
        #[track_caller]
        pub fn $sum<C: SummableColumn>(&self, field: impl FnOnce(Cols<T>) -> C) -> AggregateDataSet<T> {
            self.$($general).+(Aggregation::Sum, field)
        }

        $(#[$on_min])*
        #[track_caller]
        pub fn $min<C: SingleColumn>(&self, field: impl FnOnce(Cols<T>) -> C) -> AggregateDataSet<T> {
            self.$($general).+(Aggregation::Min, field)
        }

        $(#[$on_max])*
        #[track_caller]
        pub fn $max<C: SingleColumn>(&self, field: impl FnOnce(Cols<T>) -> C) -> AggregateDataSet<T> {
            self.$($general).+(Aggregation::Max, field)
        }
    };
}

impl<T: Record> DataSet<T> {
    /// Aggregates a field over the whole set. An empty set gives no row.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// assert_eq!(env.from_elements([4, 9, 2]).aggregate(Aggregation::Max, |n| n).collect()?, [9]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn aggregate<C: SingleColumn>(
        &self,
        aggregation: Aggregation,
        field: impl FnOnce(Cols<T>) -> C,
    ) -> AggregateDataSet<T> {
        AggregateDataSet::new(self, self.grouped().groups.map(Recipe::by), aggregation, field)
    }

    /// One row for each different key, in no particular order. Which of the rows with that key is not promised.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let visits = env.from_elements([("ann", 9), ("bob", 10), ("ann", 11)]);
    /// assert_eq!(visits.distinct_by(|visit| visit.0).count()?, 2);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn distinct_by<K: Columns>(&self, key: impl FnOnce(Cols<T>) -> K) -> Self {
        self.group_by(key).derive(|plan, groups| Ok(Recipe::by(groups).over(plan))).tidied_by(1)
    }

    shorthands! { aggregate:
        /// Sums a field over the whole set.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.select(|r| r.1).sum(|n| n).collect()?, [7]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        sum,
        /// Takes a field's least value over the whole set.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.select(|r| r.1).min(|n| n).collect()?, [2]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        min,
        /// Takes a field's greatest value over the whole set.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.select(|r| r.1).max(|n| n).collect()?, [5]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        max
    }
}

impl<T: Record, K: Columns> GroupedDataSet<T, K> {
    /// Aggregates a field over each group.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let sales = env.from_elements([(7, 10), (7, 30)]);
    /// assert_eq!(sales.group_by(|s| s.0).aggregate(Aggregation::Sum, |s| s.1).collect()?, [(7, 40)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn aggregate<C: SingleColumn>(
        &self,
        aggregation: Aggregation,
        field: impl FnOnce(Cols<T>) -> C,
    ) -> AggregateDataSet<T> {
        AggregateDataSet::new(&self.input, self.groups.clone().map(Recipe::by), aggregation, field)
    }

    shorthands! { aggregate:
        /// Sums a field over each group.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.group_by(|r| r.0).sum(|r| r.1).select(|r| (r.0, r.1)).collect()?, [(7, 7)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        sum,
        /// Takes a field's least value in each group.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.group_by(|r| r.0).min(|r| r.1).select(|r| (r.0, r.1)).collect()?, [(7, 2)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        min,
        /// Takes a field's greatest value in each group.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.group_by(|r| r.0).max(|r| r.1).select(|r| (r.0, r.1)).collect()?, [(7, 5)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        max
    }
}

impl<T: Record> AggregateDataSet<T> {
    /// Aggregates another field over the same groups.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let ranges = env.from_elements([(1, 5), (3, 8)]);
    /// assert_eq!(ranges.min(|r| r.0).and(Aggregation::Max, |r| r.1).collect()?, [(1, 8)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn and<C: SingleColumn>(&self, aggregation: Aggregation, field: impl FnOnce(Cols<T>) -> C) -> Self {
        Self::new(&self.input, self.recipe.clone(), aggregation, field)
    }

    shorthands! { and:
        /// Also sums a field over the same groups.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.group_by(|r| r.0).sum(|r| r.1).and_sum(|r| r.2).collect()?, [(7, 7, 40)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        and_sum,
        /// Also takes a field's least value in the same groups.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.group_by(|r| r.0).sum(|r| r.1).and_min(|r| r.2).collect()?, [(7, 7, 10)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        and_min,
        /// Also takes a field's greatest value in the same groups.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// let rows = Environment::new().from_elements([(7, 2, 10), (7, 5, 30)]);
        /// assert_eq!(rows.group_by(|r| r.0).sum(|r| r.1).and_max(|r| r.2).collect()?, [(7, 7, 30)]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        and_max
    }

    /// Aggregates a field over the aggregated rows, which is seldom what is meant.
    #[deprecated(note = "this aggregates the aggregated rows again; use `and`, or convert to a `DataSet` first")]
    #[track_caller]
    pub fn aggregate<C: SingleColumn>(&self, aggregation: Aggregation, field: impl FnOnce(Cols<T>) -> C) -> Self {
        self.result.aggregate(aggregation, field)
    }

    shorthands! { result.aggregate:
        /// Sums a field over the aggregated rows, which is seldom what is meant.
        #[deprecated(note = "this aggregates the aggregated rows again; use `and_sum`, or convert to a `DataSet` first")]
        sum,
        /// Takes a field's least value over the aggregated rows, which is seldom what is meant.
        #[deprecated(note = "this aggregates the aggregated rows again; use `and_min`, or convert to a `DataSet` first")]
        min,
        /// Takes a field's greatest value over the aggregated rows, which is seldom what is meant.
        #[deprecated(note = "this aggregates the aggregated rows again; use `and_max`, or convert to a `DataSet` first")]
        max
    }

    #[track_caller]
    fn new<C: SingleColumn>(
        input: &DataSet<T>,
        recipe: Result<Recipe>,
        aggregation: Aggregation,
        field: impl FnOnce(Cols<T>) -> C,
    ) -> Self {
        let recipe = recipe.and_then(|recipe| {
            recipe.with(aggregation, &typed::trace::<T, C>(&input.shape(), field)?[0], &input.layout())
        });
        let result = input.derive(|plan| Ok(recipe.clone()?.over(plan))).tidied_by(1);
        Self { result, input: input.clone(), recipe }
    }
}

impl Recipe {
    fn by(groups: GroupBy) -> Self {
        Self { groups, aggregations: BTreeMap::new() }
    }

    fn with(mut self, aggregation: Aggregation, field: &Expr, layout: &Layout) -> Result<Self> {
        // The record around a field must exist in whichever row gives the other fields.
        let is_own_field =
            |&leaf: &usize| layout.columns.iter().any(|column| column.leaf == leaf && column.within.is_none());
        let Some(leaf) = field.as_column().filter(is_own_field) else {
            return Err(Error::plan(format!(
                "cannot aggregate `{field}` in place: it is not a field that every row has"
            ))
            .with_help("`select` it into a field first, or use `group_by(..).select(..)`"));
        };
        let ty = field.ty();
        if aggregation == Aggregation::Sum && !ty.is_number() {
            return Err(Error::plan(format!("cannot sum `{field}`: expected a number, found {ty}"))
                .with_help("use `Aggregation::Min` or `Max`, or sum another field"));
        }
        self.aggregations.insert(leaf, aggregation);
        Ok(self)
    }

    fn over(self, input: &Plan) -> Plan {
        let (keys, mut aggregates) = (&self.groups.grouping.keys, Vec::new());
        let mut result_for = |(leaf, field): (usize, &Field)| {
            let key = keys.iter().position(|key| key.as_column() == Some(leaf));
            let function = match (self.aggregations.get(&leaf), key) {
                (None, Some(key)) => return Expr::column(key, &keys[key].field()),
                (None, None) => AnyValue.into(),
                (Some(Aggregation::Sum), _) => Sum.into(),
                (Some(Aggregation::Min), _) => Min.into(),
                (Some(Aggregation::Max), _) => Max.into(),
            };
            let aggregate = Aggregate { function, argument: Some(input.column(leaf)) };
            let result = aggregate.field();
            aggregates.push(aggregate);
            Expr::column(keys.len() + aggregates.len() - 1, &result).narrowed_sum(&field.ty)
        };
        let results = input.fields.iter().enumerate().map(&mut result_for).collect();
        self.groups.aggregate(input, aggregates).project(results, input.fields.clone())
    }
}

impl<T> Deref for AggregateDataSet<T> {
    type Target = DataSet<T>;

    fn deref(&self) -> &DataSet<T> {
        &self.result
    }
}

impl<T> From<AggregateDataSet<T>> for DataSet<T> {
    fn from(aggregated: AggregateDataSet<T>) -> Self {
        aggregated.result
    }
}

impl<T> Clone for AggregateDataSet<T> {
    fn clone(&self) -> Self {
        Self { result: self.result.clone(), input: self.input.clone(), recipe: self.recipe.clone() }
    }
}

opaque_debug!([T] AggregateDataSet<T>);
