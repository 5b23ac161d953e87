//! Runs one node on the values of its arguments, in the cheapest physical form that gives the right answer.

use std::cell::OnceCell;
use std::rc::Rc;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::{BooleanBuffer, NullBuffer};

use super::method::Kernel;
use super::node::Op;
use super::{ArithmeticOp, Expr, Scalar, bundle_array};
use crate::data::time::{MAX_DURATION, MAX_TIMESTAMP};
use crate::data::{Column, ColumnType, bool_array};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::elementwise::{Checked, FailedRow};
use crate::kernels::gather::flatten;
use crate::kernels::{arithmetic, cast, compare, logic};

/// The result of a node. However many kernels need it flat, it is gathered once.
pub(super) struct Value {
    pub column: Column,
    flat: OnceCell<ArrayRef>,
}

impl Value {
    pub fn new(column: Column) -> Rc<Self> {
        Rc::new(Self { column, flat: OnceCell::new() })
    }

    pub fn flat(&self) -> &ArrayRef {
        self.flat.get_or_init(|| flatten(&self.column))
    }

    /// The array for a kernel, to which a single value stands for all rows.
    pub fn operand(&self) -> &ArrayRef {
        match &self.column {
            Column::Constant { value, .. } => value,
            _ => self.flat(),
        }
    }
}

/// The values of a node that is neither a leaf nor a call.
pub(super) fn apply(expr: &Expr, args: &[Rc<Value>]) -> Result<Column> {
    let first = &args[0].column;
    match expr.op() {
        Op::IsNull => {
            let is_null =
                first.validity().map_or_else(|| BooleanBuffer::new_unset(first.len()), |valid| !valid.inner());
            Ok(bool_array(is_null, None).into())
        }
        Op::Expect(message) if expr.args()[0].nullable() && first.validity().is_some() => {
            Err(Error::new(ErrorKind::Data, format!("{message}: expected a value, found None"))
                .at(format_args!("`{}`", expr.args()[0]))
                .with_help("filter on `is_some()` first, or give a default with `unwrap_or`"))
        }
        Op::Expect(_) | Op::Unwrap => Ok(first.clone()),
        Op::Bundle => {
            Ok(bundle_array(expr.ty(), args.iter().map(|arg| arg.flat().clone()).collect(), first.len()).into())
        }
        Op::Lambda(lambda) => {
            Ok(lambda.call(&Vec::from_iter(args.iter().map(|arg| arg.column.clone())), expr.ty())?.into())
        }
        Op::Method(method) if let Kernel::Picking(kernel) = &method.kernel.0 => {
            Ok(kernel(first, &Vec::from_iter(args[1..].iter().map(|arg| arg.operand()))).into())
        }
        // Adding to a column that many share is cheaper than gathering each sum from a dictionary.
        Op::Arithmetic(ArithmeticOp::Add | ArithmeticOp::Subtract | ArithmeticOp::Multiply)
            if args.iter().any(|arg| Rc::strong_count(arg) > 1 && !matches!(arg.column, Column::Constant { .. })) =>
        {
            on_every_row(args, &|operands| run_kernel(expr, operands))
                .map_err(|FailedRow(row)| failure(expr, args, row))
        }
        op => combine(args, op.propagates_null(), &|operands| run_kernel(expr, operands))
            .map_err(|FailedRow(row)| failure(expr, args, row)),
    }
}

/// Runs a kernel once for constants, on the dictionary if the arguments have a small one, and otherwise on every row.
pub(super) fn combine(
    args: &[Rc<Value>],
    propagates_null: bool,
    kernel: &dyn Fn(&[&ArrayRef]) -> Checked,
) -> Result<Column, FailedRow> {
    let varying = || args.iter().map(|arg| &arg.column).filter(|column| !matches!(column, Column::Constant { .. }));
    let on_sources = || kernel(&args.iter().map(|arg| arg.column.source()).collect::<Vec<_>>());
    match varying().next() {
        None => return Ok(Column::Constant { value: on_sources()?, len: args[0].column.len() }),
        Some(Column::Indexed { values, rows, .. }) if values.len() < rows.len() => {
            let mut all_nulls = None;
            let share_codes = varying().all(|column| match column {
                Column::Indexed { values: other_values, rows: other_rows, nulls } => {
                    all_nulls = NullBuffer::union(all_nulls.as_ref(), nulls.as_ref());
                    other_rows.ptr_eq(rows) && other_values.len() == values.len()
                }
                _ => false,
            });
            // A failure may come from an entry that no row uses, so only the rows can confirm it.
            if share_codes
                && (propagates_null || all_nulls.is_none())
                && let Ok(values) = on_sources()
            {
                return Ok(Column::Indexed { values, rows: rows.clone(), nulls: all_nulls });
            }
        }
        Some(_) => {}
    }
    on_every_row(args, kernel)
}

fn on_every_row(args: &[Rc<Value>], kernel: &dyn Fn(&[&ArrayRef]) -> Checked) -> Result<Column, FailedRow> {
    kernel(&args.iter().map(|arg| arg.operand()).collect::<Vec<_>>()).map(Column::Flat)
}

fn run_kernel(expr: &Expr, operands: &[&ArrayRef]) -> Checked {
    let ty = |index: usize| expr.args()[index].ty();
    match (expr.op(), operands) {
        (Op::Cast, [array]) => cast::cast(array, ty(0), expr.ty()),
        (Op::Arithmetic(op), [left, right]) => match (ty(0), ty(1)) {
            (&ColumnType::Decimal(a), &ColumnType::Decimal(b)) => arithmetic::decimals(*op, (left, a), (right, b)),
            _ if *expr.ty() == ColumnType::Duration => arithmetic::times(*op, left, right, MAX_DURATION),
            _ if expr.ty().is_time() => arithmetic::times(*op, left, right, MAX_TIMESTAMP),
            _ => arithmetic::numbers(*op, left, right),
        },
        (Op::Compare(op), [left, right]) => Ok(compare::compare(*op, (left, ty(0)), (right, ty(1)))),
        (Op::And, [left, right]) => Ok(logic::connect(false, left, right)),
        (Op::Or, [left, right]) => Ok(logic::connect(true, left, right)),
        (Op::Not, [booleans]) => Ok(logic::not(booleans)),
        (Op::UnwrapOr, [array, fallback]) => Ok(logic::fill_nulls(array, fallback)),
        (Op::If, [condition, if_true, otherwise]) => Ok(logic::if_else(condition, if_true, otherwise)),
        (Op::IsIn { set, .. }, [array]) => Ok(set.0.test(array, ty(0))),
        (Op::Method(method), _) if let Kernel::OfArrays(kernel) = &method.kernel.0 => kernel(operands),
        _ => unreachable!("`{expr}` has no kernel"),
    }
}

/// Only casts, arithmetic and methods fail in a kernel.
fn failure(expr: &Expr, args: &[Rc<Value>], row: usize) -> Error {
    let ty = |index: usize| expr.args()[index].ty();
    let value = |index: usize| Scalar::first_of(&flatten(&args[index].column.slice(row, 1)), ty(index));
    let shown = |index: usize| value(index).display(ty(index)).to_string();
    let mut kind = ErrorKind::Arithmetic;
    let (message, help) = match expr.op() {
        Op::Method(method) if let Some(fault) = &method.fault => {
            kind = fault.kind;
            let arguments: Vec<_> = (0..args.len()).map(shown).collect();
            (format!("{} {}", fault.problem, arguments.join(" and ")), fault.help)
        }
        Op::Arithmetic(op @ (ArithmeticOp::Divide | ArithmeticOp::Remainder)) if value(1) == Scalar::Exact(0) => (
            format!("division by zero: {} {op} {}", shown(0), shown(1)),
            "filter out the rows whose divisor is zero, or cast to `f64` first",
        ),
        Op::Arithmetic(op) => (
            format!("overflow: {} {op} {} does not fit {}", shown(0), shown(1), expr.ty()),
            "filter out such rows first, or cast an operand to a type with more room",
        ),
        _ => (
            format!("failed cast: {} does not fit {}", shown(0), expr.ty()),
            "filter out such rows first, or cast to a type with more room",
        ),
    };
    Error::new(kind, message).at(format_args!("`{expr}`")).with_help(help)
}
