//! One key of a sort.

use std::fmt;

use super::Expr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SortExpr {
    pub expr: Expr,
    pub descending: bool,
    /// Holds in either direction.
    pub nulls_first: bool,
}

impl fmt::Display for SortExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direction = if self.descending { " desc" } else { "" };
        let nulls = if self.nulls_first { " nulls first" } else { "" };
        write!(f, "{}{direction}{nulls}", self.expr)
    }
}
