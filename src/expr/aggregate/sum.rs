//! Sums.
//!
//! A running sum is wider than its result, so whether a sum overflows does not depend on the order of its rows.
//! One of floats is exact until it is rounded at the end, so that does not either.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use super::{Accumulator, Aggregate, AggregateFunction, Definition, offer};
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS, Native, PoolVec, values};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::kernels::exact_sum::{Bins, ExactSums};
use crate::kernels::simd::vectorized;
use crate::kernels::sliding;

#[derive(Debug, PartialEq)]
pub struct Sum;

impl Definition for Sum {
    fn name(&self) -> &'static str {
        "sum"
    }

    fn result_type(&self, argument: &ColumnType) -> ColumnType {
        argument.of_sum()
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        totals_of(input)
    }

    fn partial_columns(&self, input: &ColumnType) -> Option<usize> {
        Some(if input.is_float() { ExactSums::partial_columns(1) } else { 1 })
    }

    fn allows_empty_groups(&self, _: &ColumnType) -> bool {
        true
    }

    fn merged_by(&self) -> Option<AggregateFunction> {
        Some(Self.into())
    }

    fn finish(&self, aggregate: &Aggregate, totals: &ArrayRef, _: Option<&[i64]>) -> Result<ArrayRef> {
        narrow_sum(totals, aggregate)
    }
}

fn totals_of(argument: &Expr) -> Box<dyn Accumulator> {
    let argument = argument.clone();
    match argument.ty() {
        ty if ty.is_float() => Box::new(FloatTotals { sums: ExactSums::new(1), bins: Bins::new(0) }),
        ty if ty.width() < 8 => {
            Box::new(NarrowTotals { checked: Totals { totals: PoolVec::new(), argument }, unchecked_rows: 1 << 31 })
        }
        _ => Box::new(WideTotals { recent: PoolVec::new(), carried: Totals { totals: PoolVec::new(), argument } }),
    }
}

struct Totals<S> {
    totals: PoolVec<S>,
    argument: Expr,
}

pub(super) trait Total: Native {
    /// The sum, and whether it overflowed.
    fn plus(self, other: Self) -> (Self, bool);

    /// Adds an array of any type that is summed in this one, and tells whether that overflowed.
    fn add_array(totals: &mut [Self], groups: &[u32], array: &ArrayRef) -> bool;
}

/// Evaluates `$body` with the values of an array of any type that is summed in `i64`, or in `i128`.
macro_rules! with_terms {
    (i64, $($rest:tt)*) => {
        with_terms!([i64, Int8 i8, Int16 i16, Int32 i32, UInt8 u8, UInt16 u16, UInt32 u32], $($rest)*)
    };
    (i128, $($rest:tt)*) => { with_terms!([i128, Int64 i64, UInt64 u64], $($rest)*) };
    ([$total:ty, $($data_type:ident $term:ty),*], $array:expr, $terms:ident => $body:expr) => {
        match $array.data_type() {
            $(DataType::$data_type => {
                let $terms = values::<$term>($array);
                $body
            })*
            _ => {
                let $terms = values::<$total>($array);
                $body
            }
        }
    };
}

macro_rules! totals {
    ($($total:tt),*) => {$(
        impl Total for $total {
            #[inline]
            fn plus(self, other: Self) -> (Self, bool) {
                self.overflowing_add(other)
            }

            fn add_array(totals: &mut [Self], groups: &[u32], array: &ArrayRef) -> bool {
                with_terms!($total, array, terms => add(totals, groups, terms))
            }
        }
    )*};
}

totals!(i64, i128);

/// The sum of each frame, unless one does not fit.
fn whole_totals<T: Copy + Into<i64>>(terms: &[T], frames: &[[u32; 2]]) -> Option<PoolVec<i64>> {
    sliding::totals(terms, frames, |total: i64, term, leaves| match leaves {
        true => total.checked_sub(term.into()),
        false => total.checked_add(term.into()),
    })
}

pub(super) fn add<T: Native, S: Total + From<T>>(totals: &mut [S], groups: &[u32], terms: &[T]) -> bool {
    let mut overflowed = false;
    offer(totals, groups, terms, |total, value| {
        let (sum, overflow) = total.plus(value.into());
        *total = sum;
        overflowed |= overflow;
        true
    });
    overflowed
}

impl<S: Total> Accumulator for Totals<S> {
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

/// Sums terms of up to 32 bits in 64, which takes billions of them to overflow.
struct NarrowTotals {
    checked: Totals<i64>,
    /// How many more terms are sure to fit.
    unchecked_rows: usize,
}

impl Accumulator for NarrowTotals {
    fn grow(&mut self, groups: usize) {
        self.checked.grow(groups);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        fn add<T: Native + Into<i64>>(totals: &mut [i64], groups: &[u32], terms: &[T]) {
            if let [only] = totals {
                return *only += vectorized(
                    #[inline(always)]
                    || terms.iter().map(|&term| term.into()).sum::<i64>(),
                );
            }
            offer(totals, groups, terms, |total, term| {
                *total += term.into();
                true
            });
        }
        // Partial sums may have any size.
        let is_narrow = *input[0].data_type() != DataType::Int64;
        self.unchecked_rows = if is_narrow { self.unchecked_rows.saturating_sub(groups.len()) } else { 0 };
        match self.unchecked_rows {
            0 => self.checked.update(groups, input)?,
            _ => with_terms!(i64, &input[0], terms => add(&mut self.checked.totals, groups, terms)),
        }
        Ok(())
    }

    fn slide(&mut self, frames: &[[u32; 2]], input: &[ArrayRef]) -> Option<()> {
        self.checked.totals = with_terms!(i64, &input[0], terms => whole_totals(terms, frames))?;
        Some(())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        Box::new(self.checked).finish()
    }
}

struct FloatTotals {
    sums: ExactSums,
    bins: Bins,
}

impl Accumulator for FloatTotals {
    fn grow(&mut self, groups: usize) {
        self.sums.grow(groups);
    }

    fn update(&mut self, groups: &[u32], input: &[ArrayRef]) -> Result<()> {
        match input[0].data_type() {
            DataType::Float32 => self.bins.add_each::<f32>(&mut self.sums, groups, values(&input[0])),
            _ => self.bins.add_each::<f64>(&mut self.sums, groups, values(&input[0])),
        }
        Ok(())
    }

    fn slide(&mut self, frames: &[[u32; 2]], input: &[ArrayRef]) -> Option<()> {
        self.sums = match input[0].data_type() {
            DataType::Float32 => ExactSums::of_frames::<f32>(values(&input[0]), frames),
            _ => ExactSums::of_frames::<f64>(values(&input[0]), frames),
        }?;
        Some(())
    }

    fn merge(&mut self, groups: &[u32], partial: &[ArrayRef]) -> Result<()> {
        self.sums.merge(groups, partial);
        Ok(())
    }

    fn into_partial(mut self: Box<Self>) -> Result<Vec<ArrayRef>> {
        self.bins.empty_into(&mut self.sums);
        Ok(self.sums.into_partial())
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef> {
        let Self { mut sums, mut bins } = *self;
        bins.empty_into(&mut sums);
        Ok(PoolVec::from_exact((0..sums.groups()).map(|group| sums.rounded(group))).into_array(None))
    }
}

/// Sums in 64 bits, which takes half the cache, and carries into 128 only what does not fit.
struct WideTotals {
    recent: PoolVec<i64>,
    /// Empty until it is needed.
    carried: Totals<i128>,
}

impl Accumulator for WideTotals {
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

    fn slide(&mut self, frames: &[[u32; 2]], input: &[ArrayRef]) -> Option<()> {
        let terms = (*input[0].data_type() == DataType::Int64).then(|| values::<i64>(&input[0]))?;
        self.recent = whole_totals(terms, frames)?;
        Some(())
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
fn narrow_sum(totals: &ArrayRef, aggregate: &Aggregate) -> Result<ArrayRef> {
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

fn overflow(aggregate: impl std::fmt::Display, room: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Arithmetic, format!("overflow in `{aggregate}`: the sum of a group does not fit {room}"))
        .with_help("cast the column to a wider type first, such as `Decimal<0>` or `f64`")
}
