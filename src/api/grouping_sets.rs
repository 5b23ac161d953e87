//! Aggregates at several levels at once: rollups, cubes and grouping sets.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use super::grouped::{GroupBy, positioned};
use super::summarize::or_else_row;
use super::{DataSet, GroupedDataSet};
use crate::data::{Member, Shape};
use crate::error::{Error, Result};
use crate::expr::aggregate::Split;
use crate::expr::{Aggregate, Expr, Scalar};
use crate::plan::Plan;
use crate::typed::{self, Columns, OptionalKeys, Record, Subgroup, opaque_debug};

const MOST_CUBED_KEYS: usize = 12;

/// The rows of a data set, grouped by several subsets of the keys `K`. In each, the keys that it lacks are `None`.
#[must_use = "a grouping does nothing until it is aggregated"]
pub struct GroupingSets<T, K> {
    input: DataSet<T>,
    /// With the positions of the keys in each set.
    sets: Result<(GroupBy, Vec<BTreeSet<usize>>)>,
    key: PhantomData<fn() -> K>,
}

impl<T: Record, K: OptionalKeys> GroupedDataSet<T, K> {
    /// Groups by all the keys, then without the last, and so on down to one grand total.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let sales = Environment::new().from_elements([(2024, 1, 10_i64), (2024, 2, 5)]);
    /// let report = sales.group_by(|s| (s.0, s.1)).rollup().select(|g| (g.key, g.sum(|s| s.2)));
    /// assert_eq!(
    ///     report.sort_by(|r| r.0).collect()?,
    ///     [((Some(2024), Some(1)), 10), ((Some(2024), Some(2)), 5), ((Some(2024), None), 15), ((None, None), 15)]
    /// );
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn rollup(&self) -> GroupingSets<T, K::Optional> {
        self.in_sets(|keys| Ok((0..=keys).rev().map(|kept| (0..kept).collect()).collect()))
    }

    /// Groups by every subset of the keys, of which there may be 12.
    pub fn cube(&self) -> GroupingSets<T, K::Optional> {
        self.in_sets(|keys| match keys {
            ..=MOST_CUBED_KEYS => {
                Ok((0..1 << keys).rev().map(|set| (0..keys).filter(|key| set >> key & 1 == 1).collect()).collect())
            }
            _ => Err(Error::plan(format!("`cube` takes at most {MOST_CUBED_KEYS} keys, found {keys}"))
                .with_help("list the subsets that you need in `grouping_sets`")),
        })
    }

    /// Groups by each of these subsets of the keys, which are given by their positions: `[&[0, 1], &[1], &[]]`.
    pub fn grouping_sets<'a>(&self, sets: impl IntoIterator<Item = &'a [usize]>) -> GroupingSets<T, K::Optional> {
        let sets = Vec::from_iter(sets.into_iter().map(|set| BTreeSet::from_iter(set.iter().copied())));
        self.in_sets(|keys| match sets.iter().flatten().find(|&&key| key >= keys) {
            None if sets.is_empty() => {
                Err(Error::plan("`grouping_sets` has no set").with_help("`&[]` is the set of the grand total"))
            }
            None => Ok(sets),
            Some(key) => Err(Error::plan(format!("`grouping_sets`: expected a position below {keys}, found {key}"))
                .with_help("the keys of `group_by` count from 0")),
        })
    }

    fn in_sets(&self, sets: impl FnOnce(usize) -> Result<Vec<BTreeSet<usize>>>) -> GroupingSets<T, K::Optional> {
        let sets = self.groups.clone().and_then(|groups| {
            if groups.partitioner.is_some() {
                return Err(Error::plan("a partitioner cannot place totals, which lack some of its keys")
                    .with_help("call `partition_custom` on the result instead"));
            }
            let sets = sets(groups.grouping.keys.len())?;
            Ok((GroupBy { key: with_optional_leaves(&groups.key)?, ..groups }, sets))
        });
        GroupingSets { input: self.input.clone(), sets, key: PhantomData }
    }
}

impl<T: Record, K: Columns> GroupingSets<T, K> {
    /// One row for each group of each set, in no particular order. The grand total has its row even if there is no input.
    ///
    /// [`is_total`](crate::Group::is_total) tells a key that a set lacks from one whose value is `None`.
    #[track_caller]
    pub fn select<C: Columns>(&self, columns: impl FnOnce(Subgroup<T, K>) -> C) -> DataSet<C::Record> {
        self.input.project(|plan| {
            let (groups, sets) = self.sets.clone()?;
            let keys = &groups.grouping.keys;
            let inputs = with_flags(keys, &BTreeSet::new(), []);
            let closure = |group: Subgroup<T, K>| columns(group.with_totals(keys.len()));
            let result = typed::trace_group(
                &self.input.shape(),
                (&groups.key, &inputs),
                groups.row_order(plan),
                K::take_handles,
                closure,
            )?;
            Ok((aggregate_sets(plan, &groups, &sets, &result.aggregates), result))
        })
    }
}

/// The keys, whether each is missing from the set, and the aggregates.
fn aggregate_sets(input: &Plan, groups: &GroupBy, sets: &[BTreeSet<usize>], aggregates: &[Aggregate]) -> Plan {
    let (keys, split) = (&groups.grouping.keys, Split::of(aggregates));
    let by = |set: &BTreeSet<usize>, key: &dyn Fn(usize) -> Expr| {
        groups.by(set.iter().map(|&position| key(position)).collect())
    };
    let mut levels: Vec<(&BTreeSet<usize>, Plan)> = Vec::new();
    let all_keys = sets.iter().flatten().copied().collect();
    let mut largest_first = Vec::from_iter(sets.iter().chain(split.is_some().then_some(&all_keys)));
    largest_first.sort_by_key(|&set| (std::cmp::Reverse(set.len()), set));
    largest_first.dedup();
    // Computed once for all the sets that read the rows themselves.
    let (arguments, of_rows) = Aggregate::over_columns(keys.clone(), aggregates);
    let rows = positioned(input, aggregates).select(arguments);
    for set in largest_first {
        let level = match (&split, levels.iter().rfind(|(finer, _)| finer.is_superset(set))) {
            (None, _) => by(set, &|key| rows.column(key)).aggregate(&rows, of_rows.clone()),
            (Some(split), None) => by(set, &|key| keys[key].clone()).aggregate(input, split.parts.clone()),
            (Some(split), Some((finer, plan))) => by(set, &|key| plan.column(finer.range(..key).count()))
                .aggregate(plan, split.merging(plan.columns().skip(finer.len()))),
        };
        levels.push((set, level));
    }
    let of_set = |set: &BTreeSet<usize>| {
        let (_, level) = levels.iter().find(|(own, _)| *own == set).expect("every set has its level");
        let results = Vec::from_iter(level.columns().skip(set.len()));
        let results = split.as_ref().map_or(results.clone(), |split| split.results(&results));
        let rows = level.select([with_flags(keys, set, level.columns()), results].concat());
        let of_no_rows = || with_flags(keys, set, []).into_iter().chain(aggregates.iter().map(Aggregate::of_no_values));
        if set.is_empty() { or_else_row(&rows, of_no_rows().collect()) } else { rows }
    };
    sets.iter().map(of_set).reduce(|all, next| all.union(&next)).expect("there is a set")
}

/// Each key, as one of the set's `columns` or as null, and then whether each is missing from the set.
fn with_flags(keys: &[Expr], set: &BTreeSet<usize>, columns: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let (mut columns, positions) = (columns.into_iter(), 0..keys.len());
    let mut value = |key| {
        set.contains(&key)
            .then(|| columns.next())
            .flatten()
            .unwrap_or_else(|| Expr::literal(Scalar::Null, keys[key].ty()))
    };
    positions.clone().map(&mut value).chain(positions.map(|key| Expr::boolean(!set.contains(&key)))).collect()
}

fn with_optional_leaves(key: &Shape) -> Result<Shape> {
    match key {
        _ if key.is_single_value() => Ok(key.clone().optional_if(true)),
        Shape::Tuple(items) => items.iter().map(with_optional_leaves).collect::<Result<_>>().map(Shape::Tuple),
        Shape::Struct { members, .. } => {
            let optional = |member: &Member| match member.shape.is_single_value() {
                true => Ok(Member { shape: member.shape.clone().optional_if(true), ..member.clone() }),
                false => Err(Error::plan(format!(
                    "the key `{}` is a group of columns, where grouping sets need one",
                    member.name
                ))
                .with_help("pick the columns inside it with `fields`")),
            };
            members.iter().map(optional).collect::<Result<_>>().map(Shape::row)
        }
        _ => Err(Error::internal(format_args!("{key} is no key of grouping sets"))),
    }
}

opaque_debug!([T, K] GroupingSets<T, K>);
