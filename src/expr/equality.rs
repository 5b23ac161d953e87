//! Finds the conditions that can serve as the keys of a join.

use super::node::Op;
use super::{CompareOp, Expr, common_key_type};

impl Expr {
    /// The two sides of an `==`, in one type that holds all values of both.
    pub fn as_equality(&self) -> Option<[Expr; 2]> {
        let (Op::Compare(CompareOp::Equal), [left, right]) = (self.op(), self.args()) else { return None };
        let ty = common_key_type(left.ty(), right.ty())?;
        Some([left.cast(&ty), right.cast(&ty)])
    }
}
