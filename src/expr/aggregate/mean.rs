//! The mean, which is made of a sum and a count that other aggregates may share.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;

use super::sum::Sum;
use super::{Accumulator, Aggregate, AggregateFunction, Definition};
use crate::data::{ColumnType, Native, PoolVec, values};
use crate::error::{Error, Result};
use crate::expr::Expr;

#[derive(Debug, PartialEq)]
pub struct Mean;

impl Definition for Mean {
    fn name(&self) -> &'static str {
        "mean"
    }

    fn result_type(&self, _: &ColumnType) -> ColumnType {
        ColumnType::Float64
    }

    fn accumulator(&self, input: &Expr) -> Box<dyn Accumulator> {
        Sum.accumulator(input)
    }

    fn derived_from(&self) -> Option<AggregateFunction> {
        Some(Sum.into())
    }

    fn finish(&self, aggregate: &Aggregate, totals: &ArrayRef, counts: Option<&[i64]>) -> Result<ArrayRef> {
        let (argument, counts) =
            aggregate.argument.as_ref().zip(counts).ok_or_else(|| Error::internal("a mean has no count"))?;
        Ok(mean(totals, counts, argument.ty()))
    }
}

fn mean(totals: &ArrayRef, counts: &[i64], of: &ColumnType) -> ArrayRef {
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
