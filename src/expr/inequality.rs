//! Finds the inequalities by which a join can search one of its sides.
//!
//! They only narrow down the pairs on which the condition is evaluated. So one may hold for more pairs than its condition,
//! but it must hold wherever that is true, and wherever one of its own operands fails.

use std::fmt;
use std::ops::Range;

use super::node::Op;
use super::{ArithmeticOp, CompareOp, Expr, Scalar};
use crate::data::ColumnType::{self, Date, Decimal, Float32, Float64, Time};
use crate::data::{MAX_DECIMAL_DIGITS, unscaled};

/// `left op right`, where each operand reads one side of a join.
#[derive(Clone, PartialEq)]
pub struct Inequality {
    pub operands: [Expr; 2],
    pub op: CompareOp,
}

impl Inequality {
    /// Those that follow from `conjunct`, given the columns of the two sides.
    pub fn implied_by(conjunct: &Expr, sides: &[Range<usize>; 2]) -> Vec<Self> {
        let conjunct = if *conjunct.op() == Op::Lenient { &conjunct.args()[0] } else { conjunct };
        let (&Op::Compare(op), [left, right]) = (conjunct.op(), conjunct.args()) else { return Vec::new() };
        if conjunct.calls_closure() || matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
            return Vec::new();
        }
        let written = Self { operands: [left.clone(), right.clone()], op };
        let forms = [written.flipped(), written].into_iter().flat_map(Self::without_abs);
        let mut implied = Vec::new();
        for form in forms {
            let in_order =
                form.rearrangements().into_iter().flat_map(|each| [each.flipped(), each]).find(|each| {
                    each.operands.iter().zip(sides).all(|(operand, side)| operand.reads_within(side.clone()))
                });
            implied.extend(in_order.filter(|each| each.type_to_compare().is_some() && !implied.contains(each)));
        }
        implied
    }

    /// The same in one type and with operands that cannot fail. Each is null for a row that does not meet its side's `guard`.
    pub fn infallible(&self, guards: [Option<Expr>; 2]) -> Self {
        let ty = self.type_to_compare().expect("an inequality without one is left out");
        let is_exact = !ty.is_float() || self.operands.iter().all(|each| *each.ty() == ty && !each.can_fail());
        let operands = [0, 1].map(|side| {
            let (value, guard) = (self.operands[side].cast(&ty), guards[side].as_ref());
            let is_usable = |guard: &&Expr| value.can_fail() || !guard.can_fail();
            let value = guard.filter(is_usable).map_or_else(|| value.clone(), |guard| value.only_where(guard));
            match extreme(&ty, self.op.is_less() == (side == 1)) {
                Some(fallback) if value.can_fail() => Expr::new(Op::OrOnFailure, vec![value, fallback], ty.clone()),
                _ => value,
            }
        });
        Self { operands, op: if is_exact { self.op } else { self.op.or_equal() } }
    }

    /// If an operand can fail, the type has room for a value beyond all others.
    fn type_to_compare(&self) -> Option<ColumnType> {
        let can_fail = self.operands.iter().any(Expr::can_fail);
        let ty = match self.operands.each_ref().map(Expr::ty) {
            [Decimal(left), Decimal(right)] => Decimal(*left.max(right)),
            [left, right] if left != right => Float64,
            [both, _] if both.is_integer() && can_fail => Decimal(0),
            [both, _] => both.clone(),
        };
        (!can_fail || extreme(&ty, true).is_some()).then_some(ty)
    }

    fn flipped(&self) -> Self {
        let [left, right] = self.operands.clone();
        Self { operands: [right, left], op: self.op.flipped() }
    }

    /// `(a - b).abs() < d` is `a - b < d` and `b - a < d`.
    fn without_abs(self) -> Vec<Self> {
        let [left, limit] = &self.operands;
        let is_abs = matches!(left.op(), Op::Method(method) if method.name == "abs");
        let Some([a, b]) = left.args().first().filter(|_| is_abs && self.op.is_less()).and_then(as_difference) else {
            return vec![self];
        };
        let bounded = |(a, b): (&Expr, &Expr)| Self {
            operands: [Expr::arithmetic(ArithmeticOp::Subtract, a.clone(), b.clone()), limit.clone()],
            op: self.op,
        };
        [(a, b), (b, a)].map(bounded).into()
    }

    /// Itself, and for `a - b < d` also `a < b + d` and `a - d < b`.
    fn rearrangements(self) -> Vec<Self> {
        let [left, limit] = &self.operands;
        let Some([a, b]) = as_difference(left).filter(|[a, _]| left.ty() == limit.ty() && *a.ty() != Time) else {
            return vec![self];
        };
        let (limit, op) = match limit.as_literal() {
            _ if !limit.ty().is_float() => (limit.clone(), self.op),
            // The difference was rounded, so the true one may lie just past the limit.
            Some(&Scalar::Float(bits)) => match next_float(f64::from_bits(bits), limit.ty(), self.op.is_less()) {
                next if next.is_finite() => (Expr::literal(Scalar::float(next), limit.ty()), self.op.or_equal()),
                _ => return vec![self],
            },
            _ => return vec![self],
        };
        let moved = |op, term: &Expr| Expr::arithmetic(op, term.clone(), limit.clone());
        let forms = [[a.clone(), moved(ArithmeticOp::Add, b)], [moved(ArithmeticOp::Subtract, a), b.clone()]];
        [self].into_iter().chain(forms.map(|operands| Self { operands, op })).collect()
    }
}

impl fmt::Display for Inequality {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.operands[0], self.op, self.operands[1])
    }
}

fn as_difference(expr: &Expr) -> Option<&[Expr; 2]> {
    expr.args().try_into().ok().filter(|_| *expr.op() == Op::Arithmetic(ArithmeticOp::Subtract))
}

fn next_float(value: f64, ty: &ColumnType, is_up: bool) -> f64 {
    match (ty, is_up) {
        (Float32, true) => (value as f32).next_up().into(),
        (Float32, false) => (value as f32).next_down().into(),
        (_, true) => value.next_up(),
        (_, false) => value.next_down(),
    }
}

/// A constant above, or below, every value of a type.
fn extreme(ty: &ColumnType, is_above: bool) -> Option<Expr> {
    let sign = if is_above { 1_i8 } else { -1 };
    let value = match ty {
        Float32 | Float64 => Scalar::float(f64::from(sign) * f64::INFINITY),
        Date => Scalar::Exact(i128::from(sign) * i128::from(i32::MAX)),
        Time => Scalar::Exact(i128::from(sign) * i128::from(i64::MAX)),
        _ if ty.has_two_widths() => Scalar::Exact(i128::from(sign) * unscaled::power_of_ten(MAX_DECIMAL_DIGITS)),
        _ => return None,
    };
    Some(Expr::literal(value, ty))
}
