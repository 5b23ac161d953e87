//! A first look at the columns of any set.

use super::DataSet;
use super::summarize::summary;
use crate::data::{ColumnType, Member, Shape};
use crate::error::{Error, Result};
use crate::expr::aggregate::count::Count;
use crate::expr::aggregate::min_max::{Max, Min};
use crate::expr::aggregate::sum::Sum;
use crate::expr::{
    Aggregate, AggregateFunction, ArithmeticOp, CompareOp, Expr, Frame, Scalar, SortExpr, WindowCall, WindowFunction,
};
use crate::io::FileColumn;
use crate::plan::{Grouping, Op, Plan};
use crate::typed::{Record, Row};

const QUARTILES: [(&str, f64); 3] = [("q25", 0.25), ("median", 0.5), ("q75", 0.75)];

impl<T: Record> DataSet<T> {
    /// A row for each column, in their order, with exact figures.
    ///
    /// | Field | Has |
    /// |---|---|
    /// | `column`, `type` | the name that a CSV file gives it, and its Rust type |
    /// | `count`, `missing`, `distinct` | how many values are there, are `None`, and differ |
    /// | `min`, `max` | the extremes as text, except for a list |
    /// | `mean`, `q25`, `median`, `q75` | for a number, an `f64` as [`Group::quantile`](crate::Group::quantile) gives it |
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let scores = Environment::new().from_elements([Some(3), None, Some(8)]).describe().collect()?;
    /// assert_eq!((scores[0].get::<i64>("missing")?, scores[0].get::<f64>("median")?), (1, 5.5));
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn describe(&self) -> DataSet<Row> {
        let described = self.plan().and_then(|plan| {
            let layout = self.layout();
            let row = |column: &FileColumn| {
                describe(plan, &column.path.join("."), &plan.column(column.leaf), self.env.parallelism())
            };
            let rows = layout.columns.iter().map(row).collect::<Result<Vec<_>>>()?;
            let all = rows.into_iter().reduce(|all, next| all.union(&next));
            Ok((
                all.ok_or_else(|| Error::plan("`describe` needs a column").with_help("`count` counts the rows"))?,
                shape(),
            ))
        });
        DataSet::shaped(&self.env, described)
    }
}

fn shape() -> Shape {
    let members = |names: &[&'static str], ty: ColumnType, is_optional| {
        Vec::from_iter(names.iter().map(|&name| Member::new(name, Shape::Leaf(ty.clone()).optional_if(is_optional))))
    };
    let all = [
        members(&["column", "type"], ColumnType::String, false),
        members(&["count", "missing", "distinct"], ColumnType::Int64, false),
        members(&["min", "max"], ColumnType::String, true),
        members(&["mean"], ColumnType::Float64, true),
        members(&QUARTILES.map(|(name, _)| name), ColumnType::Float64, true),
    ];
    Shape::row(all.concat())
}

/// Everything comes from the different values and how often each occurs, so all threads share each step.
fn describe(input: &Plan, name: &str, column: &Expr, partitions: usize) -> Result<Plan> {
    let (ty, mut values) =
        (column.ty(), input.aggregate(vec![column.clone()], vec![Aggregate::count_of_rows()], partitions));
    let (value, times) = (values.column(0), values.column(1));
    let (present, missing) = (times.only_where(&value.is_null().not()), times.only_where(&value.is_null()));
    let of = |function: AggregateFunction, argument: &Expr| Aggregate { function, argument: Some(argument.clone()) };
    let mut aggregates = vec![
        of(Sum.into(), &present),
        of(Sum.into(), &missing),
        of(Count.into(), &value),
        of(Min.into(), &value),
        of(Max.into(), &value),
    ];
    if ty.is_number() {
        let order = vec![SortExpr { expr: value.clone(), descending: false, nulls_first: false }];
        let calls = [WindowFunction::RunningSum, WindowFunction::Aggregate(Sum.into(), Frame::GROUP)];
        let calls = calls.map(|function| WindowCall { function, arguments: vec![present.clone()] });
        values = values.then(Op::Sort { order, per_partition: false });
        values = values.window(Grouping { keys: Vec::new(), order: Vec::new() }, calls.into(), 1);
        let (value, so_far) = (float(&value), float(&values.column(2)));
        aggregates.push(of(Sum.into(), &Expr::arithmetic(ArithmeticOp::Multiply, value.clone(), float(&times))));
        for (_, fraction) in QUARTILES {
            // The values at the whole places below and above the quartile's own.
            let place = place_of(fraction, &values.column(3));
            let from = |op, place| of(Min.into(), &value.only_where(&Expr::compare(op, so_far.clone(), place)));
            let next = Expr::arithmetic(ArithmeticOp::Add, place.clone(), number(1.0));
            aggregates.extend([from(CompareOp::Greater, place), from(CompareOp::GreaterOrEqual, next)]);
        }
    }
    let all = summary(values.aggregate(Vec::new(), aggregates.clone(), 1), &aggregates);
    let text = |text: String| Expr::literal(Scalar::Text(text.into()), &ColumnType::String);
    let mut row = vec![text(name.to_owned()), text(ty.to_string())];
    row.extend((0..3).map(|count| all.column(count).unwrap_or(Expr::zero(&ColumnType::Int64))));
    row.extend([3, 4].map(|extreme| {
        all.column(extreme).to_text().unwrap_or_else(|_| Expr::literal(Scalar::Null, &ColumnType::String))
    }));
    if ty.is_number() {
        row.push(Expr::arithmetic(ArithmeticOp::Divide, all.column(5), float(&all.column(0))));
        row.extend(QUARTILES.iter().zip((6..).step_by(2)).map(|(&(_, fraction), low)| {
            interpolated(all.column(low), all.column(low + 1), place_of(fraction, &all.column(0)))
        }));
    }
    let fields = shape().leaves();
    row.resize(fields.len(), Expr::literal(Scalar::Null, &ColumnType::Float64));
    Ok(all.project(row, fields))
}

/// Among so many sorted values, from 0.
fn place_of(fraction: f64, count: &Expr) -> Expr {
    Expr::arithmetic(
        ArithmeticOp::Multiply,
        number(fraction),
        Expr::arithmetic(ArithmeticOp::Subtract, float(count), number(1.0)),
    )
}

fn interpolated(low: Expr, high: Expr, place: Expr) -> Expr {
    use ArithmeticOp::{Add, Multiply, Remainder, Subtract};
    let weight = Expr::arithmetic(Remainder, place, number(1.0));
    let of_low = Expr::arithmetic(Multiply, low.clone(), Expr::arithmetic(Subtract, number(1.0), weight.clone()));
    let between = Expr::arithmetic(Add, of_low, Expr::arithmetic(Multiply, high.clone(), weight));
    Expr::compare(CompareOp::Equal, low.clone(), high).if_else(low, between)
}

fn float(number: &Expr) -> Expr {
    number.cast(&ColumnType::Float64)
}

fn number(value: f64) -> Expr {
    Expr::literal(Scalar::float(value), &ColumnType::Float64)
}
