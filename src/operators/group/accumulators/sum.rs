//! Counts, sums and means.
//!
//! A running sum is wider than its result, so whether a sum overflows does not depend on the order of its rows.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use super::{Accumulator, offer};
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, Native, PoolVec, values};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::{Aggregate, Expr};

#[derive(Default)]
pub struct Count(PoolVec<i64>);

impl Accumulator for Count {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn update(&mut self, groups: &[u32], _: &[ArrayRef]) -> Result<()> {
        match &mut *self.0 {
            [only] => *only += groups.len() as i64,
            counts => groups.iter().for_each(|&group| counts[group as usize] += 1),
        }
        Ok(())
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        add::<i64, i64>(&mut self.0, groups, &partial[0]);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(self.0.into_array(None))
    }
}

pub fn accumulator(argument: &Expr) -> Box<dyn Accumulator> {
    let argument = argument.clone();
    match argument.ty() {
        ty if ty.is_float() => Box::new(Sum::<f64> { totals: PoolVec::new(), argument }),
        ty if ty.width() < 8 => Box::new(Sum::<i64> { totals: PoolVec::new(), argument }),
        _ => Box::new(WideSum { recent: PoolVec::new(), carried: Sum { totals: PoolVec::new(), argument } }),
    }
}

struct Sum<S> {
    totals: PoolVec<S>,
    argument: Expr,
}

trait Total: Native {
    /// The sum, and whether it overflowed.
    fn plus(self, other: Self) -> (Self, bool);

    /// Adds an array of any type that is summed in this one, and tells whether that overflowed.
    fn add_array(totals: &mut [Self], groups: &[u32], array: &ArrayRef) -> bool;
}

macro_rules! totals {
    ($($total:ty: $plus:expr, $($data_type:ident => $input:ty),*;)*) => {$(
        impl Total for $total {
            #[inline]
            fn plus(self, other: Self) -> (Self, bool) {
                $plus(self, other)
            }

            fn add_array(totals: &mut [Self], groups: &[u32], array: &ArrayRef) -> bool {
                match array.data_type() {
                    $(DataType::$data_type => add::<$input, Self>(totals, groups, array),)*
                    _ => add::<Self, Self>(totals, groups, array),
                }
            }
        }
    )*};
}

totals! {
    i64: i64::overflowing_add, Int8 => i8, Int16 => i16, Int32 => i32, UInt8 => u8, UInt16 => u16, UInt32 => u32;
    i128: i128::overflowing_add, Int64 => i64, UInt64 => u64;
    f64: |a, b| (a + b, false), Float32 => f32;
}

fn add<T: Native, S: Total + From<T>>(totals: &mut [S], groups: &[u32], array: &ArrayRef) -> bool {
    let mut overflowed = false;
    offer(totals, groups, values::<T>(array), |total, value| {
        let (sum, overflow) = total.plus(value.into());
        *total = sum;
        overflowed |= overflow;
        true
    });
    overflowed
}

impl<S: Total> Accumulator for Sum<S> {
    fn grow(&mut self, groups: usize) {
        self.totals.resize(groups, S::default());
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        match S::add_array(&mut self.totals, groups, &input[0]) {
            true => Err(overflow(format_args!("sum({})", self.argument), "the running total")),
            false => Ok(()),
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Ok(self.totals.into_array(None))
    }
}

/// Sums in 64 bits, which takes half the cache, and carries into 128 only what does not fit.
struct WideSum {
    recent: PoolVec<i64>,
    /// Empty until it is needed.
    carried: Sum<i128>,
}

impl Accumulator for WideSum {
    fn grow(&mut self, groups: usize) {
        self.recent.resize(groups, 0);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        let add_if_it_fits = |total: &mut i64, value| total.checked_add(value).map(|sum| *total = sum).is_some();
        let added = match input[0].data_type() {
            DataType::Int64 => offer(&mut self.recent, groups, values(&input[0]), add_if_it_fits),
            _ => 0,
        };
        if added == groups.len() {
            return Ok(());
        }
        self.carried.grow(self.recent.len());
        self.carried.update(&groups[added..], &[input[0].slice(added, groups.len() - added)])
    }

    fn finish(mut self: Box<Self>) -> Result<ArrayRef> {
        let (groups, recent) = (self.recent.len(), self.recent.into_array(None));
        if self.carried.totals.is_empty() {
            return Ok(recent);
        }
        self.carried.grow(groups);
        self.carried.update(&PoolVec::from_exact(0..groups as u32), &[recent])?;
        Ok(self.carried.totals.into_array(None))
    }
}

/// Running totals as the type of their aggregate.
pub fn narrow_sum(totals: &ArrayRef, aggregate: &Aggregate) -> Result<ArrayRef> {
    fn narrow<S: Native, T: Native + TryFrom<S>>(totals: &ArrayRef) -> Option<ArrayRef> {
        let narrowed = values::<S>(totals).iter().map(|&total| T::try_from(total).ok());
        Some(narrowed.collect::<Option<PoolVec<T>>>()?.into_array(None))
    }
    let ty = aggregate.ty();
    let narrowed = match (totals.data_type(), &ty) {
        (DataType::Int64, ColumnType::UInt64) => narrow::<i64, u64>(totals),
        (DataType::Int64 | DataType::Float64, _) => Some(totals.clone()),
        (_, ColumnType::UInt64) => narrow::<i128, u64>(totals),
        (_, ColumnType::Int64) => narrow::<i128, i64>(totals),
        _ => narrow::<i128, i64>(totals).or_else(|| {
            let fits = |total: &i128| total.unsigned_abs() < 10_u128.pow(MAX_DECIMAL_DIGITS.into());
            values::<i128>(totals).iter().all(fits).then(|| totals.clone())
        }),
    };
    narrowed.ok_or_else(|| overflow(aggregate, &ty))
}

pub fn mean(totals: &ArrayRef, counts: &[i64], of: &ColumnType) -> ArrayRef {
    fn divide<S: Native>(totals: &ArrayRef, counts: &[i64], unit: f64, as_float: impl Fn(S) -> f64) -> ArrayRef {
        let means =
            values::<S>(totals).iter().zip(counts).map(|(&total, &count)| as_float(total) / (count as f64 * unit));
        PoolVec::from_exact(means).into_array(None)
    }
    let unit = if let ColumnType::Decimal(scale) = of { 10_u128.pow((*scale).into()) as f64 } else { 1.0 };
    match totals.data_type() {
        DataType::Float64 => divide::<f64>(totals, counts, unit, |total| total),
        DataType::Int64 => divide::<i64>(totals, counts, unit, |total| total as f64),
        _ => divide::<i128>(totals, counts, unit, |total| total as f64),
    }
}

fn overflow(aggregate: impl std::fmt::Display, room: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Arithmetic, format!("overflow in `{aggregate}`: the sum of a group does not fit {room}"))
        .with_help("cast the column to a wider type first, such as `Decimal<0>` or `f64`")
}
