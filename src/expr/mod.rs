//! Untyped expressions over the leaf columns of a plan, and their evaluation a chunk at a time.
//!
//! Building an expression settles its type and inserts every cast, so evaluation only picks a kernel for each node.
//! Nodes are shared and may nest to any depth: every walk visits a node once and grows the stack as it needs.

pub(crate) mod aggregate;
mod bounds;
mod build;
mod bundle;
mod columns;
mod display;
mod equality;
mod evaluate;
mod filter;
mod inequality;
mod lambda;
mod method;
mod node;
mod numbers;
mod operation;
mod scalar;
mod simplify;
mod sort;
mod walk;
mod window;

pub(crate) use aggregate::{Aggregate, AggregateFunction};
pub(crate) use bounds::{Bounds, LONGEST_SKIPPING_LIST, ruled_out};
pub(crate) use bundle::bundle_array;
pub(crate) use evaluate::evaluate;
pub(crate) use filter::{cheapest_first, filter};
pub(crate) use inequality::Inequality;
pub(crate) use method::{PositionRange, TimeZone};
pub(crate) use node::{Expr, RowFunction};
pub(crate) use numbers::common_key_type;
pub(crate) use scalar::Scalar;
pub(crate) use sort::SortExpr;
pub(crate) use window::{Frame, RangeFrame, WindowCall, WindowFunction};

pub(crate) use crate::kernels::arithmetic::ArithmeticOp;
pub(crate) use crate::kernels::compare::CompareOp;
