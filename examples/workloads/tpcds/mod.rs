//! Queries of TPC-DS that differ in shape.

mod channels;
mod reports;
mod returns;
mod shared;
mod stars;
mod subqueries;
mod tables;

use self::tables::Tables;
use crate::runner::{Outcome, Runner, unknown};

macro_rules! queries {
    ($($module:ident: $($query:ident)*;)*) => {
        pub fn run(name: &str, runner: &Runner) -> Outcome {
            match name {
                $($(stringify!($query) => runner.query(|| $module::$query(&Tables::of(runner))),)*)*
                _ => unknown(name),
            }
        }
    };
}

queries! {
    stars: q3 q7 q13 q15 q19 q37 q72;
    subqueries: q1 q6 q28 q32 q34 q39 q59 q65 q68 q88;
    reports: q22 q47 q51 q67 q98;
    channels: q10 q33 q38 q74 q76 q97;
    returns: q16 q25 q40 q50 q78 q93 q95;
}
