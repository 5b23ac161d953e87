//! The logical join, and the hints that choose its algorithm.

use std::sync::Arc;

use super::{Op, Plan};
use crate::data::Field;
use crate::error::{Error, Result};
use crate::expr::Expr;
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
    pub(crate) fn suits(self, kind: JoinKind) -> bool {
        match self {
            Self::BroadcastHashFirst => !kind.preserves(Side::Left),
            Self::BroadcastHashSecond => !kind.preserves(Side::Right),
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
}

impl JoinOp {
    pub fn new(kind: JoinKind) -> Self {
        let (keys, condition, hint) = Default::default();
        Self { kind, keys, condition, nulls_equal: false, hint, partitioner: None }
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

    /// Whether an equality in a filter above this join can become one of its keys.
    pub fn takes_more_keys(&self) -> bool {
        self.kind == JoinKind::Inner && !self.nulls_equal && self.partitioner.is_none()
    }

    pub fn check_hint(&self) -> Result<()> {
        let is_by_hash = matches!(self.hint, JoinHint::RepartitionHashFirst | JoinHint::RepartitionHashSecond);
        if self.partitioner.is_some() && !is_by_hash && self.hint != JoinHint::OptimizerChooses {
            return Err(Error::plan(format!("a join with a partitioner cannot take {:?}", self.hint))
                .with_help("use one of OptimizerChooses, RepartitionHashFirst, RepartitionHashSecond"));
        }
        if self.hint.suits(self.kind) {
            return Ok(());
        }
        let valid = JoinHint::ALL.iter().filter(|hint| hint.suits(self.kind)).map(|hint| format!("{hint:?}"));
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
        }

        Plan::new(Op::Join(self), vec![left, right], fields, partitions)
    }
}
