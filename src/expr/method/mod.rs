//! The built-in functions that need no case of their own in the evaluator or the optimizer.
//!
//! Each is a kernel with a name, and is null where an argument is. The modules below make them.

mod convert;
mod json;
mod list;
mod math;
#[cfg(feature = "regex")]
mod regex;
mod reshape;
mod sum;
mod text;
mod time;
mod zone;

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;
pub use zone::TimeZone;

use super::Expr;
use super::node::{Ignored, Op};
use crate::data::{Column, ColumnType};
use crate::error::ErrorKind;
use crate::kernels::elementwise::Checked;

pub(super) enum Kernel {
    OfArrays(Box<OfArrays>),
    /// Gets its first argument in whatever form that has, so that it need copy only what it picks from a list.
    Picking(Box<Picking>),
}

type OfArrays = dyn Fn(&[&ArrayRef]) -> Checked + Send + Sync;
type Picking = dyn Fn(&Column, &[&ArrayRef]) -> ArrayRef + Send + Sync;

/// Positions in a list or a string, as two `i64`s.
#[derive(Clone)]
pub struct PositionRange {
    pub start: Expr,
    pub end: Expr,
    pub includes_end: bool,
}

/// Two are equal if they are written alike, so the name, the constants and the digest must say all that the kernel depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Method {
    pub name: String,
    /// The arguments that are not expressions, as they are shown.
    pub constants: String,
    /// Of what the constants only name.
    pub digest: u64,
    /// Whether the result can be null where no argument is.
    pub adds_nulls: bool,
    pub fault: Option<Fault>,
    pub kernel: Ignored<Kernel>,
}

/// The error for a row that has no result.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Fault {
    pub kind: ErrorKind,
    /// The row's arguments follow this.
    pub problem: String,
    pub help: &'static str,
}

impl Fault {
    pub fn overflow(result: &ColumnType) -> Self {
        let problem = format!("overflow: the result does not fit {result} for");
        Self { kind: ErrorKind::Arithmetic, problem, help: "filter out such rows first" }
    }
}

impl Method {
    pub fn new(name: &str, kernel: impl Fn(&[&ArrayRef]) -> ArrayRef + Send + Sync + 'static) -> Self {
        Self::checked(name, None, move |arrays| Ok(kernel(arrays)))
    }

    /// Without a fault, the kernel must not fail.
    pub fn checked(
        name: &str,
        fault: Option<Fault>,
        kernel: impl Fn(&[&ArrayRef]) -> Checked + Send + Sync + 'static,
    ) -> Self {
        Self { fault, ..Self::of(name, Kernel::OfArrays(Box::new(kernel))) }
    }

    pub fn picking(name: &str, kernel: impl Fn(&Column, &[&ArrayRef]) -> ArrayRef + Send + Sync + 'static) -> Self {
        Self::of(name, Kernel::Picking(Box::new(kernel)))
    }

    fn of(name: &str, kernel: Kernel) -> Self {
        let (name, kernel) = (name.into(), Ignored(kernel));
        Self { name, constants: String::new(), digest: 0, adds_nulls: false, fault: None, kernel }
    }

    pub fn with_constants(self, constants: fmt::Arguments) -> Self {
        Self { constants: constants.to_string(), ..self }
    }

    pub fn adding_nulls(self, adds_nulls: bool) -> Self {
        Self { adds_nulls, ..self }
    }

    pub fn on(self, args: &[&Expr], result: ColumnType) -> Expr {
        Expr::new(Op::Method(Arc::new(self)), args.iter().copied().cloned().collect(), result)
    }
}
