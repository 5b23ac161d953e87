//! The built-in functions that need no case of their own in the evaluator or the optimizer.
//!
//! Each is a kernel with a name, and is null where an argument is. `text`, `time` and `math` make them.

use std::fmt;
use std::sync::Arc;

use arrow::array::ArrayRef;

use super::Expr;
use super::node::{Ignored, Op};
use crate::data::ColumnType;
use crate::kernels::elementwise::Checked;

type Kernel = dyn Fn(&[&ArrayRef]) -> Checked + Send + Sync;

/// Two are equal if they are written alike, so the name and the constants must say all that the kernel depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Method {
    pub name: &'static str,
    /// The arguments that are not expressions, as they are shown.
    pub constants: String,
    pub kernel: Ignored<Box<Kernel>>,
}

impl Method {
    pub fn new(name: &'static str, kernel: impl Fn(&[&ArrayRef]) -> ArrayRef + Send + Sync + 'static) -> Self {
        Self { name, constants: String::new(), kernel: Ignored(Box::new(move |arrays| Ok(kernel(arrays)))) }
    }

    pub fn with_constants(self, constants: fmt::Arguments) -> Self {
        Self { constants: constants.to_string(), ..self }
    }

    pub fn on(self, args: &[&Expr], result: ColumnType) -> Expr {
        Expr::new(Op::Method(Arc::new(self)), args.iter().copied().cloned().collect(), result)
    }
}
