//! Joins of tables in memory.

use crate::runner::{Outcome, Runner, unknown};
use crate::tables::{BigDimension, Dimension, Fact, Reading};

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let facts = || runner.table::<Fact>("facts");
    let small = || runner.table::<Dimension>("small");
    let medium = || runner.table::<Dimension>("medium");
    let big = || runner.table::<BigDimension>("big");
    match name {
        "small" => runner.query(|| {
            let joined = facts().join(&small()).where_(|f| f.small_key).equal_to(|d| d.key);
            joined.select(|(f, d)| (f.small_key, f.v1, d.name, d.v2))
        }),
        "medium" => runner.query(|| {
            let joined = facts().join(&medium()).where_(|f| f.medium_key).equal_to(|d| d.key);
            joined.select(|(f, d)| (f.medium_key, f.v1, d.name, d.v2))
        }),
        "left_outer" => runner.query(|| {
            let joined = facts().left_outer_join(&medium()).where_(|f| f.medium_key).equal_to(|d| d.key);
            joined.select(|(f, d)| (f.medium_key, f.v1, d.name, d.v2))
        }),
        "string_key" => runner.query(|| {
            let joined = facts().join(&medium()).where_(|f| f.medium_name).equal_to(|d| d.name);
            joined.select(|(f, d)| (f.medium_name, f.v1, d.v2))
        }),
        "big" => runner.query(|| {
            let joined = facts().join(&big()).where_(|f| f.big_key).equal_to(|d| d.key);
            joined.select(|(f, d)| (f.big_key, f.v1, d.name, d.v2))
        }),
        "full_outer" => runner.query(|| {
            let joined = facts().full_outer_join(&big()).where_(|f| f.big_key).equal_to(|d| d.key);
            joined.select(|(f, d)| (f.big_key, f.v1, d.key, d.v2))
        }),
        "skewed" => runner.query(|| {
            let joined = facts().join(&big()).where_(|f| f.hot_key).equal_to(|d| d.key);
            joined.select(|(f, d)| (f.hot_key, f.v1, d.v2))
        }),
        "presorted" => runner.query(|| {
            let (left, right) = (runner.table::<Reading>("sorted_left"), runner.table::<Reading>("sorted_right"));
            left.join(&right).where_(|l| l.key).equal_to(|r| r.key).select(|(l, r)| (l.key, l.v, r.v))
        }),
        _ => unknown(name),
    }
}
