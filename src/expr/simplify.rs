//! Folds constants, and with that tells what a condition makes of null columns.

use hashbrown::HashMap;

use super::node::Op;
use super::{CompareOp, Expr, Scalar, evaluate};
use crate::data::Chunk;
use crate::stack::grow;

impl Expr {
    /// An expression with the same values and the same errors, and perhaps fewer operations.
    ///
    /// `1 / 0` stays as it is, since no row may ever reach it. So does `a / b > 0 and false`, since a row may fail.
    pub fn simplified(&self) -> Self {
        Simplifier { is_null: &|_| false, keeps_errors: true, done: HashMap::new() }.simplify(self)
    }

    /// Whether this condition cannot be true for a row that is null in all the columns that `is_null` accepts.
    pub fn rejects_nulls(&self, is_null: &dyn Fn(usize) -> bool) -> bool {
        let folded = Simplifier { is_null, keeps_errors: false, done: HashMap::new() }.simplify(self);
        folded.is_never_true(&mut HashMap::new())
    }

    fn is_never_true(&self, known: &mut HashMap<usize, bool>) -> bool {
        if let Some(&answer) = known.get(&self.address()) {
            return answer;
        }
        let answer = grow(|| match self.op() {
            Op::Literal { value, .. } => *value != Scalar::Bool(true),
            Op::And => self.args().iter().any(|side| side.is_never_true(known)),
            Op::Or => self.args().iter().all(|side| side.is_never_true(known)),
            Op::If => self.args()[1..].iter().all(|branch| branch.is_never_true(known)),
            _ => false,
        });
        known.insert(self.address(), answer);
        answer
    }
}

struct Simplifier<'a> {
    is_null: &'a dyn Fn(usize) -> bool,
    keeps_errors: bool,
    done: HashMap<usize, Expr>,
}

impl Simplifier<'_> {
    fn simplify(&mut self, expr: &Expr) -> Expr {
        if expr.args().is_empty() {
            return if expr.as_column().is_some_and(self.is_null) { null_like(expr) } else { expr.clone() };
        }
        if let Some(done) = self.done.get(&expr.address()) {
            return done.clone();
        }
        let args: Vec<_> = grow(|| expr.args().iter().map(|arg| self.simplify(arg)).collect());
        let is_unchanged = args.iter().map(Expr::address).eq(expr.args().iter().map(Expr::address));
        let rebuilt = if is_unchanged { expr.clone() } else { Expr::new(expr.op().clone(), args, expr.ty().clone()) };
        let simplified = constant(&rebuilt).or_else(|| self.shortcut(&rebuilt)).unwrap_or(rebuilt);
        self.done.insert(expr.address(), simplified.clone());
        simplified
    }

    fn shortcut(&self, expr: &Expr) -> Option<Expr> {
        let can_drop = |expr: &Expr| !(self.keeps_errors && expr.can_fail());
        let is = |expr: &Expr, value: bool| expr.as_literal() == Some(&Scalar::Bool(value));
        let is_null = |expr: &Expr| expr.as_literal() == Some(&Scalar::Null);
        let kept = match (expr.op(), expr.args()) {
            (op @ (Op::And | Op::Or), [left, right]) => match *op == Op::Or {
                decisive if is(left, decisive) || is(right, !decisive) || left == right => left,
                decisive if is(left, !decisive) || (is(right, decisive) && can_drop(left)) => right,
                _ => return None,
            },
            (Op::If, [condition, if_true, _]) if is(condition, true) => if_true,
            (Op::If, [condition, if_true, otherwise])
                if condition.is_literal() || (if_true == otherwise && can_drop(condition)) =>
            {
                otherwise
            }
            (Op::UnwrapOr | Op::Expect(_) | Op::Unwrap, [value, ..]) if !value.nullable() => value,
            (Op::UnwrapOr, [value, fallback]) if is_null(value) => fallback,
            (Op::IsNull, [value]) if !value.nullable() && can_drop(value) => return Some(Expr::boolean(false)),
            (Op::Not, [inner]) => return negation(inner),
            (op, args) if op.propagates_null() && args.iter().any(is_null) && args.iter().all(can_drop) => {
                return Some(null_like(expr));
            }
            _ => return None,
        };
        Some(kept.clone())
    }
}

/// The value of an operation on literals, unless it fails. A closure never runs early.
fn constant(expr: &Expr) -> Option<Expr> {
    if expr.calls_closure() || !expr.args().iter().all(Expr::is_literal) {
        return None;
    }
    let columns = evaluate(std::slice::from_ref(expr), &Chunk::new(Vec::new(), 1)).ok()?;
    let value = Scalar::first_of(columns[0].source(), expr.ty());
    (expr.nullable() || value != Scalar::Null).then(|| Expr::literal(value, expr.ty()))
}

/// `not condition`, if that can be said without `not`. Beside NaN, `not a < b` is not `a >= b`.
fn negation(condition: &Expr) -> Option<Expr> {
    match (condition.op(), condition.args()) {
        (Op::Not, [inner]) => Some(inner.clone()),
        (Op::Compare(op), sides) => {
            let opposite = match op {
                CompareOp::Equal => CompareOp::NotEqual,
                CompareOp::NotEqual => CompareOp::Equal,
                _ if sides.iter().any(|side| side.ty().is_float()) => return None,
                CompareOp::Less => CompareOp::GreaterOrEqual,
                CompareOp::LessOrEqual => CompareOp::Greater,
                CompareOp::Greater => CompareOp::LessOrEqual,
                CompareOp::GreaterOrEqual => CompareOp::Less,
            };
            Some(Expr::new(Op::Compare(opposite), sides.to_vec(), condition.ty().clone()))
        }
        _ => None,
    }
}

fn null_like(expr: &Expr) -> Expr {
    Expr::literal(Scalar::Null, expr.ty())
}
