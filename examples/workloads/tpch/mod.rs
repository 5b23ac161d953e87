//! The 22 queries of TPC-H at their validation parameters. The `tpch` example runs them too.

mod q01;
mod q02;
mod q03;
mod q04;
mod q05;
mod q06;
mod q07;
mod q08;
mod q09;
mod q10;
mod q11;
mod q12;
mod q13;
mod q14;
mod q15;
mod q16;
mod q17;
mod q18;
mod q19;
mod q20;
mod q21;
mod q22;
pub mod shared;
pub mod tables;

use arrowset::prelude::*;

use self::tables::Tables;

/// Runs a query, whatever the type of its rows.
pub trait Driver {
    type Output;

    fn drive<T: Record>(&self, query: fn(&Tables) -> DataSet<T>) -> Self::Output;
}

/// Hands the query with this name, from `q1` to `q22`, to `driver`.
pub fn run<D: Driver>(name: &str, driver: &D) -> Option<D::Output> {
    Some(match name {
        "q1" => driver.drive(q01::query),
        "q2" => driver.drive(q02::query),
        "q3" => driver.drive(q03::query),
        "q4" => driver.drive(q04::query),
        "q5" => driver.drive(q05::query),
        "q6" => driver.drive(q06::query),
        "q7" => driver.drive(q07::query),
        "q8" => driver.drive(q08::query),
        "q9" => driver.drive(q09::query),
        "q10" => driver.drive(q10::query),
        "q11" => driver.drive(q11::query),
        "q12" => driver.drive(q12::query),
        "q13" => driver.drive(q13::query),
        "q14" => driver.drive(q14::query),
        "q15" => driver.drive(q15::query),
        "q16" => driver.drive(q16::query),
        "q17" => driver.drive(q17::query),
        "q18" => driver.drive(q18::query),
        "q19" => driver.drive(q19::query),
        "q20" => driver.drive(q20::query),
        "q21" => driver.drive(q21::query),
        "q22" => driver.drive(q22::query),
        _ => return None,
    })
}
