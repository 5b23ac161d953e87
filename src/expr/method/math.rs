//! Functions of numbers.

use super::{Fault, Method};
use crate::data::{ColumnType, MAX_DECIMAL_DIGITS};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::kernels::elementwise::map_values;
use crate::kernels::math::{self, Rounding};

impl Expr {
    pub fn abs(&self) -> Self {
        if self.ty().is_unsigned() {
            return self.clone();
        }
        let ty = self.ty().clone();
        let fault = ty.is_signed().then(|| Fault::overflow(&ty));
        Method::checked("abs", fault, move |args| math::abs(args[0], &ty)).on(&[self], self.ty().clone())
    }

    /// To a whole number, in the same type.
    pub fn round(&self, name: &str, rounding: Rounding) -> Self {
        self.rounded(rounding, 0, &|method| Method { name: name.into(), ..method })
    }

    pub fn round_to(&self, places: u8) -> Result<Self> {
        if places > MAX_DECIMAL_DIGITS {
            return Err(Error::plan(format!("`round_to` keeps at most {MAX_DECIMAL_DIGITS} places, not {places}")));
        }
        Ok(self.rounded(Rounding::Nearest, places, &|method| method.with_constants(format_args!("{places}"))))
    }

    fn rounded(&self, rounding: Rounding, places: u8, label: &dyn Fn(Method) -> Method) -> Self {
        let method = match *self.ty() {
            ColumnType::Decimal(scale) if scale > places => {
                let fault = (rounding != Rounding::TowardZero).then(|| Fault::overflow(self.ty()));
                Method::checked("round_to", fault, move |args| math::round_decimals(args[0], rounding, scale - places))
            }
            _ if self.ty().is_float() => {
                Method::new("round_to", move |args| math::round_floats(args[0], rounding, places))
            }
            _ => return self.clone(),
        };
        label(method).on(&[self], self.ty().clone())
    }

    pub fn float_function(&self, name: &str, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Method::new(name, move |args| map_values(args[0], &function)).on(&[&self.to_float()], ColumnType::Float64)
    }

    pub fn float_function_of_two(&self, name: &str, other: &Self, function: fn(f64, f64) -> f64) -> Self {
        Method::new(name, move |args| math::zip_floats(args[0], args[1], function))
            .on(&[&self.to_float(), &other.to_float()], ColumnType::Float64)
    }

    pub fn float_test(&self, name: &str, test: impl Fn(f64) -> bool + Send + Sync + 'static) -> Self {
        Method::new(name, move |args| math::test_floats(args[0], &test)).on(&[&self.to_float()], ColumnType::Bool)
    }

    /// The greater or the lesser of two values of one type.
    pub fn extreme(&self, is_greater: bool, other: &Self) -> Self {
        let ty = self.ty().clone();
        Method::new(if is_greater { "max" } else { "min" }, move |args| {
            math::extreme(is_greater, args[0], args[1], &ty)
        })
        .on(&[self, other], self.ty().clone())
    }

    fn to_float(&self) -> Self {
        self.cast(&ColumnType::Float64)
    }
}
