//! The expression graph, and what each node knows about itself.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use arrow::array::ArrayRef;
use hashbrown::{DefaultHashBuilder, HashSet};

use super::lambda::Lambda;
use super::method::Method;
use super::numbers::cast_can_fail;
use super::{ArithmeticOp, CompareOp, Scalar};
use crate::data::{ColumnType, Field};
use crate::error::Result;
use crate::kernels::membership::ValueSet;
use crate::stack::grow;

/// Up to this size an expression is walked as a tree, which is cheaper than remembering its shared nodes.
pub(super) const SMALL: usize = 32;

/// One value for each row. Equality is structural and ignores the names of columns.
#[derive(Clone)]
pub struct Expr(Arc<Node>);

struct Node {
    op: Op,
    args: Vec<Expr>,
    ty: ColumnType,
    nullable: bool,
    can_fail: bool,
    calls_closure: bool,
    size: usize,
    hash: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Column {
        index: usize,
        nullable: bool,
        name: Ignored<Arc<str>>,
    },
    Literal {
        value: Scalar,
        array: Ignored<ArrayRef>,
    },
    Cast,
    Arithmetic(ArithmeticOp),
    Compare(CompareOp),
    And,
    Or,
    Not,
    IsNull,
    UnwrapOr,
    Expect(Arc<str>),
    /// A value that is not null in any row that is kept.
    Unwrap,
    /// A condition, or true for all of a chunk on which it fails.
    Lenient,
    /// A value, and the constant for the rows on which it fails.
    OrOnFailure,
    /// A condition, the value where it is true, and the value elsewhere.
    If,
    IsIn {
        values: Arc<[Scalar]>,
        set: Ignored<Arc<ValueSet>>,
    },
    Method(Arc<Method>),
    Lambda(Arc<Lambda>),
    /// In a [`Lambda`]: a value that all the items of a row share, and the number of that row.
    PerRow,
    Bundle,
    /// One of the leaves that a closure returns.
    Call {
        function: Function,
        output: usize,
    },
}

/// A row closure, with the loop that runs it over whole columns.
pub trait RowFunction: Send + Sync {
    /// The method that took the closure, such as `apply`.
    fn name(&self) -> &str;

    fn outputs(&self) -> &[Field];

    /// One array for each of the outputs.
    fn call(&self, arguments: &[ArrayRef], len: usize) -> Result<Vec<ArrayRef>>;
}

/// A closure is equal only to itself.
#[derive(Clone)]
pub(super) struct Function(pub Arc<dyn RowFunction>);

/// A part that equality and hashing leave out.
#[derive(Clone)]
pub(super) struct Ignored<T>(pub T);

impl Expr {
    pub(super) fn new(op: Op, args: Vec<Expr>, ty: ColumnType) -> Self {
        static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);
        let parts = || args.iter().chain(op.body());
        Self(Arc::new(Node {
            nullable: op.is_nullable(&args),
            can_fail: !matches!(op, Op::Lenient | Op::OrOnFailure)
                && (op.can_fail(&args, &ty) || parts().any(Self::can_fail)),
            calls_closure: matches!(op, Op::Call { .. }) || parts().any(Self::calls_closure),
            size: parts().map(Self::size).fold(1, usize::saturating_add),
            hash: HASHER.hash_one((&op, &args, &ty)),
            op,
            args,
            ty,
        }))
    }

    pub fn ty(&self) -> &ColumnType {
        &self.0.ty
    }

    /// If false, no row is null.
    pub fn nullable(&self) -> bool {
        self.0.nullable
    }

    /// Whether some input makes this an error. Any closure may panic.
    pub fn can_fail(&self) -> bool {
        self.0.can_fail
    }

    pub fn calls_closure(&self) -> bool {
        self.0.calls_closure
    }

    /// The number of nodes if none were shared. It saturates.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// A column for this expression's values, named after it.
    pub fn field(&self) -> Field {
        Field::new(self.to_string(), self.ty().clone(), self.nullable())
    }

    pub fn as_column(&self) -> Option<usize> {
        match self.op() {
            Op::Column { index, .. } => Some(*index),
            _ => None,
        }
    }

    pub fn as_literal(&self) -> Option<&Scalar> {
        match self.op() {
            Op::Literal { value, .. } => Some(value),
            _ => None,
        }
    }

    pub fn is_literal(&self) -> bool {
        self.as_literal().is_some()
    }

    pub(super) fn op(&self) -> &Op {
        &self.0.op
    }

    pub(super) fn args(&self) -> &[Expr] {
        &self.0.args
    }

    /// Identifies the node, as opposed to its structure.
    pub(super) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// A pair met before is equal, or the comparison would have ended there.
    fn equals(&self, other: &Self, met: &mut HashSet<(usize, usize)>) -> bool {
        if self.address() == other.address() || (self.size() > SMALL && !met.insert((self.address(), other.address())))
        {
            return true;
        }
        let (a, b) = (&*self.0, &*other.0);
        (a.hash, &a.op, &a.ty, a.args.len()) == (b.hash, &b.op, &b.ty, b.args.len())
            && grow(|| a.args.iter().zip(&b.args).all(|(a, b)| a.equals(b, met)))
    }
}

impl Op {
    /// The expressions inside it, which read other columns than its arguments do.
    pub(super) fn body(&self) -> &[Expr] {
        if let Self::Lambda(lambda) = self { &lambda.body } else { &[] }
    }

    /// Whether a null argument always makes the result null.
    pub(super) fn propagates_null(&self) -> bool {
        matches!(
            self,
            Self::Cast | Self::Arithmetic(_) | Self::Compare(_) | Self::Not | Self::IsIn { .. } | Self::Method(_)
        )
    }

    fn is_nullable(&self, args: &[Expr]) -> bool {
        match self {
            Self::Column { nullable, .. } => *nullable,
            Self::Literal { value, .. } => *value == Scalar::Null,
            Self::Call { function, output } => function.0.outputs()[*output].nullable,
            Self::IsNull | Self::Expect(_) | Self::Unwrap | Self::Bundle => false,
            Self::UnwrapOr => args.iter().all(Expr::nullable),
            Self::If => args[1..].iter().any(Expr::nullable),
            Self::IsIn { .. } | Self::Lenient | Self::OrOnFailure | Self::Lambda(_) | Self::PerRow => {
                args[0].nullable()
            }
            Self::Method(method) => method.adds_nulls || args.iter().any(Expr::nullable),
            Self::Cast | Self::Arithmetic(_) | Self::Compare(_) | Self::And | Self::Or | Self::Not => {
                args.iter().any(Expr::nullable)
            }
        }
    }

    fn can_fail(&self, args: &[Expr], ty: &ColumnType) -> bool {
        match self {
            Self::Cast => cast_can_fail(args[0].ty(), ty),
            Self::Arithmetic(_) if args[0].ty().is_float() => false,
            Self::Arithmetic(ArithmeticOp::Divide | ArithmeticOp::Remainder) => {
                !matches!(args[1].as_literal(), Some(Scalar::Exact(1..)))
            }
            Self::Arithmetic(_) | Self::Call { .. } => true,
            Self::Expect(_) => args[0].nullable(),
            Self::Method(method) => method.fault.is_some(),
            Self::Column { .. } | Self::Literal { .. } | Self::Compare(_) | Self::IsIn { .. } | Self::Unwrap => false,
            Self::And | Self::Or | Self::Not | Self::IsNull | Self::UnwrapOr | Self::If | Self::Lenient => false,
            Self::Bundle | Self::Lambda(_) | Self::PerRow | Self::OrOnFailure => false,
        }
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if self.size > SMALL {
            grow(|| self.args.clear());
        }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other, &mut HashSet::new())
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Function {}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(Arc::as_ptr(&self.0).addr());
    }
}

impl<T> PartialEq for Ignored<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Ignored<T> {}

impl<T> Hash for Ignored<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
