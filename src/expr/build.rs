//! Constructors of expressions. They trust their callers, since the typed layer has checked the operands.

use std::sync::Arc;

use super::node::{Function, Ignored, Op};
use super::numbers::{arithmetic_types, comparison_types};
use super::{ArithmeticOp, CompareOp, Expr, RowFunction, Scalar};
use crate::data::{ColumnType, Field};
use crate::kernels::cast::cast;
use crate::kernels::membership::ValueSet;

impl Expr {
    pub fn column(index: usize, field: &Field) -> Self {
        let op = Op::Column { index, nullable: field.nullable, name: Ignored(field.name.clone()) };
        Self::new(op, Vec::new(), field.ty.clone())
    }

    pub fn literal(value: Scalar, ty: &ColumnType) -> Self {
        Self::new(Op::Literal { array: Ignored(value.to_array(ty)), value }, Vec::new(), ty.clone())
    }

    pub fn boolean(value: bool) -> Self {
        Self::literal(Scalar::Bool(value), &ColumnType::Bool)
    }

    pub fn zero(ty: &ColumnType) -> Self {
        Self::literal(if ty.is_float() { Scalar::float(0.0) } else { Scalar::Exact(0) }, ty)
    }

    /// One expression for each output of the function. Evaluating any number of them calls it once.
    pub fn call(function: Arc<dyn RowFunction>, arguments: &[Expr]) -> Vec<Self> {
        let output = |(output, field): (usize, &Field)| {
            Self::new(Op::Call { function: Function(function.clone()), output }, arguments.to_vec(), field.ty.clone())
        };
        function.outputs().iter().enumerate().map(output).collect()
    }

    /// This literal in another type, if it is a literal and keeps its exact value there.
    pub fn literal_as(&self, ty: &ColumnType) -> Option<Self> {
        let value = self.as_literal()?;
        if self.ty() == ty {
            return Some(self.clone());
        }
        Some(Self::literal(value.exactly(self.ty(), ty)?, ty))
    }

    /// This literal in another type, if it is a literal that `cast` converts without failing.
    pub fn literal_cast(&self, ty: &ColumnType) -> Option<Self> {
        let converted = cast(&self.as_literal()?.to_array(self.ty()), self.ty(), ty).ok()?;
        Some(Self::literal(Scalar::first_of(&converted, ty), ty))
    }

    /// A checked conversion of a number or a `bool` to a number.
    pub fn cast(&self, ty: &ColumnType) -> Self {
        if self.ty() == ty {
            return self.clone();
        }
        self.literal_as(ty).unwrap_or_else(|| Self::new(Op::Cast, vec![self.clone()], ty.clone()))
    }

    pub fn arithmetic(op: ArithmeticOp, left: Self, right: Self) -> Self {
        if [left.ty(), right.ty()].contains(&&ColumnType::Date) {
            return Self::date_arithmetic(op, &left, &right);
        }
        let [left_type, right_type, result] = arithmetic_types(op, left.ty(), right.ty());
        Self::new(Op::Arithmetic(op), vec![left.cast(&left_type), right.cast(&right_type)], result)
    }

    pub fn negated(&self) -> Self {
        // `0.0 - x` would lose the sign of a zero.
        match self.ty().is_float() {
            true => {
                Self::arithmetic(ArithmeticOp::Multiply, Self::literal(Scalar::float(-1.0), self.ty()), self.clone())
            }
            false => Self::arithmetic(ArithmeticOp::Subtract, Self::literal(Scalar::Exact(0), self.ty()), self.clone()),
        }
    }

    pub fn compare(op: CompareOp, left: Self, right: Self) -> Self {
        // Converting the literal spares converting the column.
        let adapt = |literal: &Self, other: &Self| literal.literal_as(other.ty()).unwrap_or_else(|| literal.clone());
        let right = adapt(&right, &left);
        let left = adapt(&left, &right);
        let [left_type, right_type] = comparison_types(left.ty(), right.ty());
        Self::new(Op::Compare(op), vec![left.cast(&left_type), right.cast(&right_type)], ColumnType::Bool)
    }

    /// `other` is evaluated as if only for the rows where `self` is not false.
    pub fn and(&self, other: Self) -> Self {
        Self::new(Op::And, vec![self.clone(), other], ColumnType::Bool)
    }

    /// `other` is evaluated as if only for the rows where `self` is not true.
    pub fn or(&self, other: Self) -> Self {
        Self::new(Op::Or, vec![self.clone(), other], ColumnType::Bool)
    }

    pub fn not(&self) -> Self {
        Self::new(Op::Not, vec![self.clone()], ColumnType::Bool)
    }

    /// The two values have one type. Each is evaluated as if only for the rows that take it.
    pub fn if_else(&self, if_true: Self, otherwise: Self) -> Self {
        let ty = if_true.ty().clone();
        Self::new(Op::If, vec![self.clone(), if_true, otherwise], ty)
    }

    /// This value where the condition is true, and null elsewhere.
    pub fn only_where(&self, condition: &Self) -> Self {
        condition.if_else(self.clone(), Self::literal(Scalar::Null, self.ty()))
    }

    /// The values have this expression's type, and none is null.
    pub fn is_in(&self, mut values: Vec<Scalar>) -> Self {
        // They may come from a `HashSet`, and every process of a cluster must get the same expression.
        values.sort_by(|a, b| match (a, b) {
            (Scalar::Bool(a), Scalar::Bool(b)) => a.cmp(b),
            (Scalar::Exact(a), Scalar::Exact(b)) => a.cmp(b),
            (Scalar::Float(a), Scalar::Float(b)) => f64::from_bits(*a).total_cmp(&f64::from_bits(*b)),
            (Scalar::Text(a), Scalar::Text(b)) => a.cmp(b),
            _ => std::cmp::Ordering::Equal,
        });
        let set = ValueSet::new(values.iter().map(|value| value.to_array(self.ty())).collect(), self.ty());
        Self::new(Op::IsIn { values: values.into(), set: Ignored(Arc::new(set)) }, vec![self.clone()], ColumnType::Bool)
    }

    /// This condition, in a form that cannot fail and is true at least wherever it is true or fails.
    pub fn lenient(&self) -> Self {
        Self::new(Op::Lenient, vec![self.clone()], ColumnType::Bool)
    }

    pub fn is_null(&self) -> Self {
        Self::new(Op::IsNull, vec![self.clone()], ColumnType::Bool)
    }

    /// `fallback` has the same type, and is evaluated as if only for the nulls.
    pub fn unwrap_or(&self, fallback: Self) -> Self {
        Self::new(Op::UnwrapOr, vec![self.clone(), fallback], self.ty().clone())
    }

    /// The same values, where a filter drops the nulls.
    pub fn unwrap(&self) -> Self {
        Self::new(Op::Unwrap, vec![self.clone()], self.ty().clone())
    }

    /// The same values, and an error with `message` for a null.
    pub fn expect(&self, message: &str) -> Self {
        Self::new(Op::Expect(message.into()), vec![self.clone()], self.ty().clone())
    }
}
