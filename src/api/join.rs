//! Joins: the kind first, then any options, then the keys.

use std::marker::PhantomData;

use super::iterate::look_up_solution_set;
use super::{DataSet, Environment};
use crate::data::{ColumnType, Field, Shape};
use crate::error::{Error, Result};
use crate::expr::{Expr, common_key_type};
use crate::operators::join::{JoinKind, Side};
use crate::plan::{JoinHint, JoinOp, Plan};
use crate::typed::{self, Cols, Columns, Condition, JoinsWith, Record, View, closures, opaque_debug};

/// A join of `L` with `R` that will yield `O`, and still needs its keys.
#[must_use = "a join needs `where_` and `equal_to`"]
pub struct JoinBuilder<L, R, O> {
    pub(super) env: Environment,
    pub(super) spec: Result<JoinSpec>,
    records: PhantomData<fn(L, R) -> O>,
}

/// A join whose first key is `K`, and which still needs the second.
#[must_use = "a join needs `equal_to`"]
pub struct KeyedJoinBuilder<L, R, O, K> {
    join: JoinBuilder<L, R, O>,
    key: PhantomData<fn() -> K>,
}

#[derive(Clone)]
pub(super) struct JoinSpec {
    pub inputs: [Plan; 2],
    pub shapes: [Shape; 2],
    left_key: Shape,
    pub op: JoinOp,
}

impl<T: Record> DataSet<T> {
    /// Pairs each row with every row of `other` that has an equal key. The result has no particular order.
    ///
    /// A key is a column or a tuple of them. A `None` in a key matches nothing.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let orders = env.from_elements([(7, 250), (8, 90)]);
    /// let customers = env.from_elements([(7, "Ada")]);
    /// let named = orders.join(&customers).where_(|o| o.0).equal_to(|c| c.0).select(|(o, c)| (c.1, o.1));
    /// assert_eq!(named.collect()?, [("Ada".to_owned(), 250)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn join<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, (T, R)> {
        self.join_as(JoinKind::Inner, other)
    }

    /// As [`join`](Self::join), and a row of this set without a match is paired with `None`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.left_outer_join(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.sort_by(|pair| pair).collect()?, [(1, None), (2, Some(2))]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn left_outer_join<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, (T, Option<R>)> {
        self.join_as(JoinKind::LeftOuter, other)
    }

    /// As [`join`](Self::join), and a row of `other` without a match is paired with `None`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.right_outer_join(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.sort_by(|pair| pair).collect()?, [(Some(2), 2), (None, 3)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn right_outer_join<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, (Option<T>, R)> {
        self.join_as(JoinKind::RightOuter, other)
    }

    /// As [`join`](Self::join), and a row of either set without a match is paired with `None`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.full_outer_join(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.sort_by(|pair| pair).collect()?, [(Some(1), None), (Some(2), Some(2)), (None, Some(3))]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn full_outer_join<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, (Option<T>, Option<R>)> {
        self.join_as(JoinKind::FullOuter, other)
    }

    /// The rows of this set that have a match in `other`, once each.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.semi_join(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.collect()?, [2]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn semi_join<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, T> {
        self.join_as(JoinKind::Semi, other)
    }

    /// The rows of this set that have no match in `other`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.anti_join(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.collect()?, [1]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn anti_join<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, T> {
        self.join_as(JoinKind::Anti, other)
    }

    /// A [`join`](Self::join) that makes one shared table of `other`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.join_with_tiny(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.collect()?, [(2, 2)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn join_with_tiny<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, (T, R)> {
        self.join(other).hint(JoinHint::BroadcastHashSecond)
    }

    /// A [`join`](Self::join) that makes one shared table of this set.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.join_with_huge(&b).where_(|a| a).equal_to(|b| b);
    /// assert_eq!(joined.collect()?, [(2, 2)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn join_with_huge<R: Record>(&self, other: &DataSet<R>) -> JoinBuilder<T, R, (T, R)> {
        self.join(other).hint(JoinHint::BroadcastHashFirst)
    }

    /// Pairs each row with every row of `other`. Only the smaller set is held, and the pairs come a batch at a time.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let pairs = env.from_elements([1, 2]).cross(&env.from_elements(['a', 'b']));
    /// assert_eq!(pairs.sort_by(|pair| pair).collect()?, [(1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn cross<R: Record>(&self, other: &DataSet<R>) -> DataSet<(T, R)> {
        self.join(other).finish()
    }

    /// A [`cross`](Self::cross) that holds `other`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let pairs = env.from_elements([1, 2]).cross_with_tiny(&env.from_elements(['a']));
    /// assert_eq!(pairs.sort_by(|pair| pair).collect()?, [(1, 'a'), (2, 'a')]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn cross_with_tiny<R: Record>(&self, other: &DataSet<R>) -> DataSet<(T, R)> {
        self.join_with_tiny(other).finish()
    }

    /// A [`cross`](Self::cross) that holds this set.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let pairs = env.from_elements([1]).cross_with_huge(&env.from_elements(['a', 'b']));
    /// assert_eq!(pairs.sort_by(|pair| pair).collect()?, [(1, 'a'), (1, 'b')]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn cross_with_huge<R: Record>(&self, other: &DataSet<R>) -> DataSet<(T, R)> {
        self.join_with_huge(other).finish()
    }

    fn join_as<R: Record, O>(&self, kind: JoinKind, other: &DataSet<R>) -> JoinBuilder<T, R, O> {
        let spec = self.plan().and_then(|left| {
            let op = JoinOp::new(kind);
            Ok(JoinSpec {
                inputs: [left.clone(), self.plan_of(other)?.clone()],
                shapes: [self.shape(), other.shape()],
                left_key: Shape::Tuple(Vec::new()),
                op,
            })
        });
        JoinBuilder { env: self.env.clone(), spec, records: PhantomData }
    }
}

impl<L: Record, R: Record, O> JoinBuilder<L, R, O> {
    /// Chooses the algorithm. A hint that would broadcast a side whose unmatched rows are kept is an error.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.join(&b).hint(JoinHint::RepartitionSortMerge).where_(|a| a).equal_to(|b| b);
    /// assert!(joined.explain()?.contains("sort-merge"));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn hint(self, hint: JoinHint) -> Self {
        self.edit(|JoinSpec { op, .. }| {
            op.hint = hint;
            op.check_hint()
        })
    }

    /// Lets a `None` in a key match a `None`.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let unknown = env.from_elements([None::<i32>]);
    /// assert_eq!(unknown.join(&unknown).nulls_equal().where_(|a| a).equal_to(|b| b).count()?, 1);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn nulls_equal(self) -> Self {
        self.edit(|spec| {
            spec.op.nulls_equal = true;
            Ok(())
        })
    }

    /// The key of the first input.
    pub fn where_<K: Columns>(self, key: impl FnOnce(Cols<L>) -> K) -> KeyedJoinBuilder<L, R, O, K> {
        let join = self.edit(|spec| {
            let key = typed::trace_record::<L, K>(&spec.shapes[0], key)?;
            (spec.left_key, spec.op.keys[0]) = (key.shape, key.exprs);
            Ok(())
        });
        KeyedJoinBuilder { join, key: PhantomData }
    }

    /// Matches the pairs of rows that meet any condition, in place of keys.
    ///
    /// Its equalities between the two inputs become the keys. Its inequalities, such as the ends of a band, are searched for
    /// in sorted rows. With neither, every pair is tested.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let (scores, grades) = (env.from_elements([55, 99]), env.from_elements([(50, 60, "pass")]));
    /// let graded = scores.left_outer_join(&grades).on(|score, grade| score.ge(grade.0) & score.lt(grade.1));
    /// let graded = graded.select(|(score, grade)| (score, grade.2)).sort_by(|row| row.0);
    /// assert_eq!(graded.collect()?, [(55, Some("pass".to_owned())), (99, None)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn on<C: Condition>(self, condition: impl FnOnce(Cols<L>, Cols<R>) -> C) -> DataSet<O> {
        self.edit(|spec| spec.set_condition(&typed::trace_pair::<L, R, C>(&spec.shapes, condition)?[0])).finish()
    }

    pub(super) fn edit(self, change: impl FnOnce(&mut JoinSpec) -> Result<()>) -> Self {
        Self { spec: self.spec.and_then(|mut spec| change(&mut spec).map(|()| spec)), ..self }
    }

    #[track_caller]
    pub(super) fn finish(self) -> DataSet<O> {
        let tidying = self.spec.as_ref().map_or(0, JoinSpec::tidying);
        let pair = |spec: JoinSpec| {
            let shape = Shape::Tuple(spec.shapes.to_vec());
            Ok((spec.into_plan(self.env.parallelism())?, shape))
        };
        DataSet::shaped(&self.env, self.spec.and_then(pair)).tidied_by(tidying)
    }
}

impl<L: Record, R: Record, O, K: Columns> KeyedJoinBuilder<L, R, O, K> {
    /// Joins each key in the partition that a closure gives for it and the number of partitions.
    ///
    /// Both keys must have the same types. The fields of a `Row` have the names of the first key.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let (a, b) = (env.from_elements([1, 2]), env.from_elements([2, 3]));
    /// let joined = a.join(&b).where_(|a| a).with_partitioner(|_, _| 1).equal_to(|b| b);
    /// assert_eq!(joined.count_elements_per_partition().collect()?, [(0, 0), (1, 1)]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn with_partitioner(
        self,
        partitioner: impl Fn(View<'_, K::Record>, usize) -> usize + Send + Sync + 'static,
    ) -> Self {
        let join = self.join.edit(|spec| {
            spec.op.partitioner = Some(closures::partitioner::<K::Record>(&spec.left_key, partitioner));
            spec.op.check_hint()
        });
        Self { join, ..self }
    }

    /// The key of the second input. Its types must be the first key's, except for `Option` and the widths of integers.
    #[track_caller]
    pub fn equal_to<K2: Columns>(self, key: impl FnOnce(Cols<R>) -> K2) -> DataSet<O>
    where
        K: JoinsWith<K2>,
    {
        let join = self.join.edit(|JoinSpec { op, shapes, left_key, .. }| {
            let right_key = typed::trace_record::<R, K2>(&shapes[1], key)?;
            if op.partitioner.is_some() {
                check_partitioned_keys([left_key, &right_key.shape])?;
            }
            op.keys[1] = right_key.exprs;
            align_keys(&mut op.keys)
        });
        join.finish()
    }
}

pub(super) fn check_partitioned_keys(keys: [&Shape; 2]) -> Result<()> {
    let [left, right] = keys.map(|key| Vec::from_iter(key.leaves().into_iter().map(|leaf| (leaf.ty, leaf.nullable))));
    (left == right).then_some(()).ok_or_else(|| {
        Error::plan("a partitioner is given the keys of both inputs, but their types differ")
            .with_help("make them the same with `cast` or `some`")
    })
}

/// A value that has no nulls unless `field` does, though its type may allow them.
pub(super) fn as_field(value: Expr, field: &Field) -> Expr {
    if value.nullable() && !field.nullable { value.unwrap() } else { value }
}

/// Casts each pair of keys to one type.
pub(super) fn align_keys([left, right]: &mut [Vec<Expr>; 2]) -> Result<()> {
    let types: Option<Vec<_>> = left.iter().zip(&*right).map(|(a, b)| common_key_type(a.ty(), b.ty())).collect();
    let Some(types) = types.filter(|_| left.len() == right.len()) else {
        let describe = |keys: &[Expr]| crate::plan::list(keys.iter().map(|key| format!("{key}: {}", key.ty())));
        return Err(Error::plan(format!("the keys ({}) and ({}) cannot be compared", describe(left), describe(right)))
            .with_help("list the fields of each key in a tuple, with the same types in the same order"));
    };
    for keys in [left, right] {
        keys.iter_mut().zip(&types).for_each(|(key, ty)| *key = key.cast(ty));
    }
    Ok(())
}

impl JoinSpec {
    /// How many nodes [`into_plan`](Self::into_plan) puts above the join.
    pub fn tidying(&self) -> usize {
        if self.op.as_of.is_some() && self.op.kind == JoinKind::Inner { 2 } else { 0 }
    }

    fn set_condition(&mut self, condition: &Expr) -> Result<()> {
        if self.op.nulls_equal {
            return Err(Error::plan("`nulls_equal` applies to keys, and a join with `on` has a condition instead")
                .with_help("use `where_` and `equal_to`, or write `a.eq(b) | (a.is_none() & b.is_none())`"));
        }
        for (position, conjunct) in condition.conjuncts().into_iter().enumerate() {
            // A key is computed for every row, so nothing can guard it.
            let is_unguarded = position == 0 || !conjunct.can_fail();
            if !(is_unguarded && self.op.add_key_from(&conjunct, &self.inputs[0], &self.inputs[1])) {
                self.op.condition.push(conjunct);
            }
        }
        Ok(())
    }

    pub fn into_plan(mut self, partitions: usize) -> Result<Plan> {
        if self.op.as_of.is_some() && self.op.kind == JoinKind::Inner {
            return self.into_inner_as_of(partitions);
        }
        let solution_side = look_up_solution_set(&mut self.inputs, &self.op.keys)?;
        if solution_side.is_some_and(|side| self.op.kind.preserves(side) && self.op.kind != JoinKind::Semi) {
            return Err(Error::plan(format!(
                "the {} join would have to read the whole solution set in each round",
                self.op.kind
            ))
            .with_help("use a kind of join that drops the solution set's unmatched rows"));
        }
        for (index, side) in Side::BOTH.into_iter().enumerate() {
            if self.op.kind.pads(side) && self.shapes[index].needs_presence() {
                self.add_presence(index);
            }
        }
        let [left, right] = self.inputs;
        Ok(self.op.over(left, right, partitions))
    }

    /// It is the left outer join without its padded rows, so that the optimizer leaves every candidate in the right input.
    fn into_inner_as_of(mut self, partitions: usize) -> Result<Plan> {
        let (fields, presence) = ([&*self.inputs[0].fields, &*self.inputs[1].fields].concat(), self.inputs[0].width());
        (self.op.kind, self.shapes[1]) = (JoinKind::LeftOuter, Shape::Tuple(vec![self.shapes[1].clone()]));
        let padded = self.into_plan(partitions)?;
        let columns = (0..padded.width()).filter(|&column| column != presence).map(|column| padded.column(column));
        let columns = columns.zip(&fields).map(|(column, field)| as_field(column, field)).collect();
        Ok(padded.filter(vec![padded.column(presence).is_null().not()]).project(columns, fields))
    }

    /// Puts `true` before an input's columns. The join's padding then makes it the presence column of an `Option`.
    fn add_presence(&mut self, index: usize) {
        let first_in_pair = if index == 0 { 0 } else { self.inputs[0].width() };
        let pair = [&*self.inputs[0].fields, &*self.inputs[1].fields].concat();
        let input = &mut self.inputs[index];
        let fields = [&[Field::new("is_some", ColumnType::Bool, false)], &*input.fields].concat();
        *input = input.project([Expr::boolean(true)].into_iter().chain(input.columns()).collect(), fields);
        self.op.map_exprs_of(Side::BOTH[index], &|expr| expr.substitute(&|column| input.column(column + 1)));
        let in_pair = |column: usize| Expr::column(column + usize::from(column >= first_in_pair), &pair[column]);
        self.op.condition.iter_mut().for_each(|conjunct| *conjunct = conjunct.substitute(&in_pair));
    }
}

impl<L, R, O> Clone for JoinBuilder<L, R, O> {
    fn clone(&self) -> Self {
        Self { env: self.env.clone(), spec: self.spec.clone(), records: PhantomData }
    }
}

impl<L, R, O, K> Clone for KeyedJoinBuilder<L, R, O, K> {
    fn clone(&self) -> Self {
        Self { join: self.join.clone(), key: PhantomData }
    }
}

opaque_debug!([L, R, O] JoinBuilder<L, R, O>, [L, R, O, K] KeyedJoinBuilder<L, R, O, K>);
