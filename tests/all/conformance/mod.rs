//! The cases in `testdata/conformance`, whose results were recorded from Apache Flink 1.20.5.
//!
//! Each is written out as a test of the same name, and runs in all the ways of the harness. Where arrowset differs on
//! purpose, the test names the rule of `docs/flink.md` and asserts our result.

/// Makes a test of each case, in which `$case` is the recorded [`Case`].
macro_rules! cases {
    ($case:ident; $($id:ident => $test:expr,)*) => {
        pub const TESTED: &[&str] = &[$(stringify!($id)),*];
        $(
            #[test]
            fn $id() {
                let $case = &super::Case::named(stringify!($id));
                $test;
            }
        )*
    };
}

mod aggregates;
mod case;
mod cogroup_cross;
mod grouping;
mod io;
mod iterations;
mod joins;
mod partition_sort;
mod seed_examples;
mod transforms;

use arrowset::prelude::*;
use case::Case;
use serde::Deserialize;

type Sale = (String, i32, i64);
type Entry = (i32, String);
type Nested = ((String, i32), i64);

#[derive(Record, Deserialize, Debug)]
struct Site {
    site: String,
    n: i32,
    lo: i32,
    hi: i32,
}

fn concat(values: impl Iterator<Item = impl ToString>) -> String {
    values.map(|value| value.to_string()).collect::<Vec<_>>().join(",")
}

fn modulo(key: i32, partitions: usize) -> usize {
    key as usize % partitions
}

fn length(text: Col<String>) -> Col<i32> {
    text.apply(|text| text.len() as i32)
}

#[test]
fn every_case_has_a_test() {
    let tested = [
        aggregates::TESTED,
        cogroup_cross::TESTED,
        grouping::TESTED,
        io::TESTED,
        iterations::TESTED,
        joins::TESTED,
        partition_sort::TESTED,
        seed_examples::TESTED,
        transforms::TESTED,
    ]
    .concat();
    let untested: Vec<_> = Case::all().into_iter().map(|case| case.id).filter(|id| !tested.contains(&&**id)).collect();
    assert_eq!((untested, tested.len()), (Vec::new(), 141));
}
