//! The built-in functions that need no case of their own in the evaluator or the optimizer.
//!
//! Each is a kernel with a name, and is null where an argument is. The modules below make them.

mod convert;
mod list;
mod math;
#[cfg(feature = "regex")]
mod regex;
mod text;
mod time;

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::Expr;
use super::node::{Ignored, Op};
use crate::data::ColumnType;
use crate::error::ErrorKind;
use crate::kernels::elementwise::Checked;

type Kernel = dyn Fn(&[&ArrayRef]) -> Checked + Send + Sync;

/// Two are equal if they are written alike, so the name and the constants must say all that the kernel depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Method {
    pub name: String,
    /// The arguments that are not expressions, as they are shown.
    pub constants: String,
    /// Whether the result can be null where no argument is.
    pub adds_nulls: bool,
    pub fault: Option<Fault>,
    pub kernel: Ignored<Box<Kernel>>,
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
        Self {
            name: name.into(),
            constants: String::new(),
            adds_nulls: false,
            fault,
            kernel: Ignored(Box::new(kernel)),
        }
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
