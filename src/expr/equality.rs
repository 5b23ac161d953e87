//! Finds the conditions that can serve as the keys of a join.

use super::node::Op;
use super::{CompareOp, Expr, common_key_type};
use crate::data::ColumnType::{Decimal, Float64};

impl Expr {
    /// The two sides of an `==` in one type, where they are equal if it is true. Unless they are floats, also only then.
    pub fn as_equality(&self) -> Option<[Expr; 2]> {
        let (Op::Compare(CompareOp::Equal), [left, right]) = (self.op(), self.args()) else { return None };
        let ty = match (left.ty(), right.ty()) {
            (Decimal(left), Decimal(right)) => Decimal(*left.max(right)),
            (Float64, _) | (_, Float64) => Float64,
            (left, right) => common_key_type(left, right)?,
        };
        // A value that outgrows the larger scale becomes null, and rightly equals nothing.
        Some([left, right].map(|side| side.as_integer().unwrap_or(side).try_cast(&ty)))
    }

    /// The integer that a comparison has made a decimal of.
    fn as_integer(&self) -> Option<&Expr> {
        match (self.op(), self.ty(), self.args()) {
            (Op::Cast, Decimal(0), [integer]) if integer.ty().is_integer() => Some(integer),
            _ => None,
        }
    }
}
