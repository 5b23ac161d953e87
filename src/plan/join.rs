//! The logical join, and the hints that choose its algorithm.

use std::sync::Arc;

use super::{Op, Plan};
use crate::data::{Field, side_names};
use crate::error::{Error, Result};
use crate::expr::{Expr, Inequality, Scalar};
use crate::kernels::join::{AsOfRule, Direction};
use crate::operators::join::{JoinKind, Side};
use crate::runtime::exchange::Partitioner;

/// Which algorithm a join uses. A hint is obeyed, and never changes the rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JoinHint {
    /// The engine chooses from the sizes of the inputs.
    #[default]
    OptimizerChooses,
    /// The first input becomes one hash table that all threads share. Best when it is small.
    BroadcastHashFirst,
    /// The second input becomes one hash table that all threads share. Best when it is small.
    BroadcastHashSecond,
    /// Both inputs are partitioned by key, and the first becomes a hash table per partition. Best when both are large.
    RepartitionHashFirst,
    /// Both inputs are partitioned by key, and the second becomes a hash table per partition.
    RepartitionHashSecond,
    /// Both inputs are sorted by key, unless they already are, and merged.
    RepartitionSortMerge,
}

impl JoinHint {
    const ALL: [Self; 6] = [
        Self::OptimizerChooses,
        Self::BroadcastHashFirst,
        Self::BroadcastHashSecond,
        Self::RepartitionHashFirst,
        Self::RepartitionHashSecond,
        Self::RepartitionSortMerge,
    ];

    /// No one holder of a broadcast side sees all the matches of its rows, so that side cannot be preserved.
    pub(crate) fn suits(self, join: &JoinOp) -> bool {
        match self {
            Self::BroadcastHashFirst | Self::RepartitionHashFirst if join.as_of.is_some() => false,
            Self::BroadcastHashFirst => !join.kind.preserves(Side::Left),
            Self::BroadcastHashSecond => !join.kind.preserves(Side::Right),
            _ => true,
        }
    }
}

/// Its result has the left input's columns and then, if it yields pairs, the right's.
#[derive(Clone)]
pub(crate) struct JoinOp {
    pub kind: JoinKind,
    /// Of the left input and of the right, pairwise of one type.
    pub keys: [Vec<Expr>; 2],
    /// Conjuncts that a pair must also meet, over the columns of both inputs.
    pub condition: Vec<Expr>,
    pub nulls_equal: bool,
    pub hint: JoinHint,
    pub partitioner: Option<Arc<dyn Partitioner>>,
    /// Only a left outer join without a condition has it. So no rule drops or merges the right's rows, but for whole keys.
    pub as_of: Option<AsOf>,
    /// Up to two, over the columns of both inputs. A pair that fails one may be skipped. The last rule finds them.
    pub inequalities: Vec<Inequality>,
}

/// Leaves a left row only the match whose value is nearest to its own.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct AsOf {
    /// Of the left input and of the right, in one type.
    pub values: [Expr; 2],
    pub direction: Direction,
    pub is_strict: bool,
    /// A constant that is not negative: an `f64` for floats, days for dates, and otherwise in the values' unit.
    pub tolerance: Option<Expr>,
}

impl AsOf {
    pub fn rule(&self) -> AsOfRule {
        let tolerance = self.tolerance.as_ref().map(|tolerance| match tolerance.as_literal() {
            Some(&Scalar::Float(bits)) => bits.into(),
            Some(&Scalar::Exact(distance)) => distance as u128,
            _ => unreachable!("a tolerance is a number"),
        });
        AsOfRule { direction: self.direction, is_strict: self.is_strict, tolerance }
    }
}

impl JoinOp {
    pub fn new(kind: JoinKind) -> Self {
        let (keys, condition, hint, inequalities) = Default::default();
        Self { kind, keys, condition, nulls_equal: false, hint, partitioner: None, as_of: None, inequalities }
    }

    /// Makes a key of `conjunct` if it equates the two inputs. Returns whether the keys now say all that it does.
    pub fn add_key_from(&mut self, conjunct: &Expr, left: &Plan, right: &Plan) -> bool {
        let Some([a, b]) = conjunct.as_equality() else { return false };
        let (of_left, of_right) = (0..left.width(), left.width()..left.width() + right.width());
        let is_in_order = |(a, b): &(&Expr, &Expr)| a.reads_within(of_left.clone()) && b.reads_within(of_right.clone());
        let Some((a, b)) = [(&a, &b), (&b, &a)].into_iter().find(is_in_order) else { return false };
        self.keys[0].push(a.substitute(&|column| left.column(column)));
        self.keys[1].push(b.substitute(&|column| right.column(column - left.width())));
        // As keys, two NaNs are equal.
        !a.ty().is_float()
    }

    /// What it computes from each row of one input: the keys, and the value of an as-of join.
    pub fn exprs_of(&self, side: Side) -> impl Iterator<Item = &Expr> {
        self.keys[side as usize].iter().chain(self.as_of.iter().map(move |as_of| &as_of.values[side as usize]))
    }

    /// Applies `change` to those expressions.
    pub fn map_exprs_of(&mut self, side: Side, change: &dyn Fn(&Expr) -> Expr) {
        let value = self.as_of.iter_mut().map(|as_of| &mut as_of.values[side as usize]);
        self.keys[side as usize].iter_mut().chain(value).for_each(|expr| *expr = change(expr));
    }

    /// Whether an equality in a filter above this join can become one of its keys.
    pub fn takes_more_keys(&self) -> bool {
        self.kind == JoinKind::Inner && !self.nulls_equal && self.partitioner.is_none()
    }

    pub fn check_hint(&self) -> Result<()> {
        let is_by_hash = matches!(self.hint, JoinHint::RepartitionHashFirst | JoinHint::RepartitionHashSecond);
        if self.as_of.is_some() && !self.hint.suits(self) {
            return Err(Error::plan(format!(
                "an as-of join cannot take {:?}, since its table is of the second input",
                self.hint
            ))
            .with_help(
                "use one of OptimizerChooses, BroadcastHashSecond, RepartitionHashSecond, RepartitionSortMerge",
            ));
        }
        if self.partitioner.is_some() && !is_by_hash && self.hint != JoinHint::OptimizerChooses {
            return Err(Error::plan(format!("a join with a partitioner cannot take {:?}", self.hint))
                .with_help("use one of OptimizerChooses, RepartitionHashFirst, RepartitionHashSecond"));
        }
        if self.hint.suits(self) {
            return Ok(());
        }
        let valid = JoinHint::ALL.iter().filter(|hint| hint.suits(self)).map(|hint| format!("{hint:?}"));
        let message = format!(
            "the {} join cannot take {:?}, which would broadcast a side that it preserves",
            self.kind, self.hint
        );
        Err(Error::plan(message).with_help(format!("use one of {}", super::list(valid))))
    }

    pub fn over(self, left: Plan, right: Plan, partitions: usize) -> Plan {
        let padded = |input: &Plan, side: Side| -> Vec<Field> {
            let is_padded = self.kind.pads(side);
            input.fields.iter().map(|field| Field { nullable: field.nullable || is_padded, ..field.clone() }).collect()
        };
        let mut fields = padded(&left, Side::Left);
        if self.kind.yields_pairs() {
            fields.extend(padded(&right, Side::Right));
            fields
                .iter_mut()
                .zip(side_names([&left.fields, &right.fields]))
                .for_each(|(field, name)| field.name = name);
        }

        Plan::new(Op::Join(self), vec![left, right], fields, partitions)
    }
}
