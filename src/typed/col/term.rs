//! The untyped half of each operation on columns, where a plain value takes the type of the column beside it.

use arrow::array::ArrayRef;

use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, Shape, unscaled};
use crate::error::{Error, Result};
use crate::expr::{ArithmeticOp, CompareOp, Expr, Scalar};
use crate::typed::arena::{self, Handle};
use crate::typed::record::leaves_of;
use crate::typed::{IntoRecord, closed_shape};

#[derive(Clone)]
pub enum Term {
    Column(Handle),
    Literal(Result<Expr>),
}

impl Term {
    pub fn literal(value: impl IntoRecord) -> Self {
        Self::Literal(literals(value).map(|mut leaves| leaves.remove(0)))
    }

    pub fn expr(&self) -> Result<Expr> {
        match self {
            Self::Column(handle) => arena::expr(*handle),
            Self::Literal(literal) => literal.clone(),
        }
    }

    /// The expression, after `adapt` has brought a literal to the type of `other`.
    fn beside(&self, other: &Self, adapt: fn(&Expr, &Expr) -> Result<Expr>) -> Result<Expr> {
        match self {
            Self::Column(_) => self.expr(),
            Self::Literal(_) => adapt(&self.expr()?, &other.expr()?),
        }
    }
}

/// A literal for each leaf of the value.
pub fn literals<V: IntoRecord>(value: V) -> Result<Vec<Expr>> {
    fn of_leaves(arrays: &[ArrayRef], shape: &Shape) -> Vec<Expr> {
        let types = shape.leaves().into_iter().map(|field| field.ty);
        arrays.iter().zip(types).map(|(array, ty)| Expr::literal(Scalar::first_of(array, &ty), &ty)).collect()
    }
    closed_shape::<V::Record>().map(|shape| of_leaves(&leaves_of(value), &shape))
}

pub fn arithmetic(op: ArithmeticOp, left: Term, right: Term) -> Handle {
    build(|| {
        let result = Expr::arithmetic(op, left.beside(&right, as_operand)?, right.beside(&left, as_operand)?);
        match (left, right) {
            (Term::Column(column), Term::Literal(_)) | (Term::Literal(_), Term::Column(column))
                if *arena::expr(column)?.ty() == ColumnType::Float32 =>
            {
                Ok(result.cast(&ColumnType::Float32))
            }
            _ => Ok(result),
        }
    })
}

pub fn compare(op: CompareOp, left: Term, right: Term) -> Handle {
    build(|| {
        Ok(Expr::compare(op, left.expr()?, right.beside(&left, |literal, column| Ok(as_written(literal, column)))?))
    })
}

pub fn connect(connect: fn(&Expr, Expr) -> Expr, left: Term, right: Term) -> Handle {
    build(|| Ok(connect(&left.expr()?, right.expr()?)))
}

pub fn unary(column: Handle, operation: &dyn Fn(&Expr) -> Result<Expr>) -> Handle {
    build(|| operation(&arena::expr(column)?))
}

pub fn binary(column: Handle, other: Term, operation: &dyn Fn(&Expr, &Expr) -> Result<Expr>) -> Handle {
    build(|| operation(&arena::expr(column)?, &other.expr()?))
}

/// A value that the column's type cannot hold equals no row.
pub fn is_in(column: Handle, values: &[Term]) -> Handle {
    unary(column, &|column| {
        let mut members = Vec::new();
        for value in values {
            let value = as_written(&value.expr()?, column);
            let member = match value.ty() {
                ColumnType::Decimal(_) if column.ty().is_float() => value.literal_cast(column.ty()),
                _ => value.literal_as(column.ty()),
            };
            members.extend(member.as_ref().and_then(Expr::as_literal).cloned());
        }
        Ok(column.is_in(members))
    })
}

/// Each arm is a condition and its value. Without `otherwise` the remaining rows are null.
pub fn choose(arms: &[(Handle, Term)], otherwise: Option<&Term>) -> Handle {
    build(|| {
        let mut values = arms.iter().map(|(_, value)| value).chain(otherwise);
        let model = values.find(|value| matches!(value, Term::Column(_))).unwrap_or(&arms[0].1);
        let last = match otherwise {
            Some(value) => value.beside(model, in_type_of)?,
            None => Expr::literal(Scalar::Null, model.expr()?.ty()),
        };
        arms.iter().try_rfold(last, |rest, (condition, value)| {
            Ok(arena::expr(*condition)?.if_else(value.beside(model, in_type_of)?, rest))
        })
    })
}

/// An operation on two values of one type, which a plain value takes.
pub fn in_one_type(column: Handle, other: Term, operation: &dyn Fn(&Expr, Expr) -> Expr) -> Handle {
    unary(column, &|first| Ok(operation(first, other.beside(&Term::Column(column), in_type_of)?)))
}

fn build(expr: impl FnOnce() -> Result<Expr>) -> Handle {
    arena::add(expr())
}

/// A decimal or a time on either side follows its table, as does a float beside an integer.
/// What an `f32` cannot hold is computed as an `f64`.
fn as_operand(literal: &Expr, column: &Expr) -> Result<Expr> {
    match (literal.ty(), column.ty()) {
        (a, b) if [a, b].iter().any(|ty| !ty.is_integer() && !ty.is_float()) => Ok(literal.clone()),
        (a, b) if a.is_float() && b.is_integer() => Ok(literal.clone()),
        (_, ColumnType::Float32) => {
            in_type_of(literal, column).or_else(|error| literal.literal_as(&ColumnType::Float64).ok_or(error))
        }
        _ => in_type_of(literal, column),
    }
}

fn in_type_of(literal: &Expr, column: &Expr) -> Result<Expr> {
    as_written(literal, column).literal_as(column.ty()).ok_or_else(|| {
        Error::plan(format!("{literal} does not fit {}, the type of `{column}`", column.ty()))
            .with_help("a plain value takes the type of its column; `cast` the column to a type that holds the value")
    })
}

/// A float literal as the digits that were written: 0.05 beside a decimal is exactly 0.05, and beside an `f32` `0.05_f32`.
fn as_written(literal: &Expr, column: &Expr) -> Expr {
    let Some(&Scalar::Float(bits)) = literal.as_literal() else { return literal.clone() };
    let value = f64::from_bits(bits);
    let converted = match (literal.ty(), column.ty()) {
        (ColumnType::Float32, ColumnType::Decimal(_)) => unscaled::shortest_digits(value as f32).and_then(decimal),
        (_, ColumnType::Decimal(_)) => unscaled::shortest_digits(value).and_then(decimal),
        (_, ColumnType::Float32) if value.is_nan() || (value as f32).to_string().parse() == Ok(value) => {
            Some(Expr::literal(Scalar::float((value as f32).into()), column.ty()))
        }
        _ => None,
    };
    converted.unwrap_or_else(|| literal.clone())
}

/// `digits` × 10^`exponent`. A number beyond every decimal becomes an infinity, which none of them can round to.
fn decimal((digits, exponent): (i128, i32)) -> Option<Expr> {
    let scale = u8::try_from(-exponent.min(0)).ok().filter(|&scale| scale <= MAX_DECIMAL_DIGITS)?;
    Some(match 10_i128.checked_pow(exponent.max(0) as u32).and_then(|power| unscaled::multiply(digits, power)) {
        Some(unscaled) => Expr::literal(Scalar::Exact(unscaled), &ColumnType::Decimal(scale)),
        None => Expr::literal(Scalar::float(f64::INFINITY.copysign(digits as f64)), &ColumnType::Float64),
    })
}
