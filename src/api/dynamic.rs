//! Between data sets of a Rust type and those of `Row`s.

use super::DataSet;
use crate::data::Shape;
use crate::error::{Error, ErrorKind, Result};
use crate::io::widest;
use crate::plan::Plan;
use crate::typed::{Columns, Fields, Record, Row, closed_shape};

impl<T: Record> DataSet<T> {
    /// The same rows, with the fields that a file of them would have. Nothing is computed.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// # let env = Environment::builder().parallelism(2).build();
    /// let rows = env.from_elements([("cat", 4)]).to_rows().collect()?;
    /// assert_eq!(rows[0].get::<i32>(1)?, 4);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn to_rows(&self) -> DataSet<Row> {
        self.select(Columns::to_row)
    }

    /// The same rows as another record type, which takes its fields as it would from a file of them.
    ///
    /// An integer is also cast to any type of number, and a decimal to a float. A type that does not fit is reported
    /// before the job starts.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// #[derive(Record, Debug, PartialEq)]
    /// struct Pet {
    ///     legs: u8,
    /// }
    ///
    /// let rows = Environment::new().from_elements([("cat", 4)]).to_rows().select(|r| r.rename_field(1, "Legs"));
    /// assert_eq!(rows.typed::<Pet>().collect()?, [Pet { legs: 4 }]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn typed<U: Record>(&self) -> DataSet<U> {
        self.derive(|plan| converted(plan, &self.shape(), &closed_shape::<U>()?).map_err(|error| error.at("`typed`")))
    }

    /// The plan of a set that must have the same columns as this one, which the compiler cannot see for a `Row`.
    pub(super) fn plan_of_same<'a>(&self, other: &'a Self) -> Result<&'a Plan> {
        let plan = self.plan_of(other)?;
        if self.shape() == other.shape() { Ok(plan) } else { Err(differ(&self.shape(), &other.shape())) }
    }

    /// The plans of both sets, and the shape that they have. Fields of `Row`s are matched by exact name, and widened.
    pub(super) fn aligned_with(&self, other: &Self) -> Result<([Plan; 2], Shape)> {
        let (plans, shapes) = ([self.plan()?, self.plan_of(other)?], [self.shape(), other.shape()]);
        match &shapes {
            [first, second] if first == second => Ok((plans.map(Plan::clone), widest(first, second))),
            [first, second] if first.is_row() => {
                let common = widest(first, second);
                Ok(([converted(plans[0], first, &common)?, converted(plans[1], second, &common)?], common))
            }
            [first, second] => Err(differ(first, second)),
        }
    }
}

fn converted(plan: &Plan, shape: &Shape, wanted: &Shape) -> Result<Plan> {
    Ok(plan.project(Fields::of(shape, plan.columns()).into_record(wanted)?, wanted.leaves()))
}

fn differ(first: &Shape, second: &Shape) -> Error {
    let [first, second] =
        [first, second].map(|shape| crate::plan::list(super::Schema::of(shape.clone()).to_string().lines()));
    Error::new(ErrorKind::Schema, format!("expected rows with the fields ({first}), found ({second})"))
        .with_help("give both sets the same fields with `select`")
}
