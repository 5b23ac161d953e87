//! Aggregates in terms of others whose results for the parts of a group can be aggregated again.

use super::count::Count;
use super::mean::Mean;
use super::sum::Sum;
use super::{Aggregate, AggregateFunction};
use crate::data::ColumnType;
use crate::expr::{ArithmeticOp, Expr};

pub struct Split {
    pub parts: Vec<Aggregate>,
    wholes: Vec<Aggregate>,
}

impl Split {
    /// `None` unless all the aggregates allow it.
    pub fn of(wholes: &[Aggregate]) -> Option<Self> {
        let parts_of = |whole: &Aggregate| {
            let part = |function: AggregateFunction, argument: Expr| Aggregate { function, argument: Some(argument) };
            // The sum of a part may overflow where that of the whole does not.
            let sum = |terms: &Expr| match terms.ty().is_integer() && terms.ty().width() == 8 {
                true => part(Sum.into(), terms.cast(&ColumnType::Decimal(0))),
                false => part(Sum.into(), terms.clone()),
            };
            match &whole.argument {
                Some(terms) if whole.function.is::<Mean>() => Some(vec![sum(terms), part(Count.into(), terms.clone())]),
                Some(terms) if whole.function.is::<Sum>() => Some(vec![sum(terms)]),
                _ => whole.function.merged_by().map(|_| vec![whole.clone()]),
            }
        };
        Some(Self { parts: wholes.iter().map(parts_of).collect::<Option<Vec<_>>>()?.concat(), wholes: wholes.to_vec() })
    }

    /// Given the results of the parts, the aggregates that make those of a larger group.
    pub fn merging(&self, results: impl Iterator<Item = Expr>) -> Vec<Aggregate> {
        let merged = |(part, result): (&Aggregate, Expr)| {
            Some(Aggregate { function: part.function.merged_by()?, argument: Some(result) })
        };
        self.parts.iter().zip(results).filter_map(merged).collect()
    }

    /// Given the results of the parts, those of the aggregates that were split.
    pub fn results(&self, mut parts: &[Expr]) -> Vec<Expr> {
        let mut next = || parts.split_off_first().expect("each part has its result");
        let result = |whole: &Aggregate| match whole.function.is::<Mean>() {
            true => Expr::arithmetic(
                ArithmeticOp::Divide,
                next().cast(&ColumnType::Float64),
                next().cast(&ColumnType::Float64),
            ),
            false => next().narrowed_sum(&whole.ty()),
        };
        self.wholes.iter().map(result).collect()
    }
}
