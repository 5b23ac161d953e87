//! Groupings of one table in memory.

use arrowset::prelude::*;

use crate::runner::{Outcome, Runner, unknown};
use crate::tables::Event;

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let events = || runner.table::<Event>("events");
    match name {
        "few_strings" => runner.query(|| events().group_by(|e| e.id1).select(|g| (g.key, g.sum(|e| e.v1)))),
        "string_pair" => runner.query(|| events().group_by(|e| (e.id1, e.id2)).select(|g| (g.key, g.sum(|e| e.v1)))),
        "many_strings" => {
            runner.query(|| events().group_by(|e| e.id3).select(|g| (g.key, g.sum(|e| e.v1), g.mean(|e| e.v3))))
        }
        "few_ints" => runner.query(|| {
            events().group_by(|e| e.id4).select(|g| (g.key, g.mean(|e| e.v1), g.mean(|e| e.v2), g.mean(|e| e.v3)))
        }),
        "many_ints" => runner.query(|| {
            events().group_by(|e| e.id6).select(|g| (g.key, g.sum(|e| e.v1), g.sum(|e| e.v2), g.sum(|e| e.v3)))
        }),
        "median" => runner.query(|| {
            events().group_by(|e| (e.id4, e.id5)).select(|g| (g.key, g.median(|e| e.v3), g.std_dev(|e| e.v3)))
        }),
        "range" => runner.query(|| events().group_by(|e| e.id3).select(|g| (g.key, g.max(|e| e.v1) - g.min(|e| e.v2)))),
        "top_two" => {
            runner.query(|| events().group_by(|e| e.id6).sort_group(|e| e.v3.desc()).first(2).select(|e| (e.id6, e.v3)))
        }
        "distinct" => runner.query(|| events().select(|e| (e.id3, e.id4)).distinct()),
        "unique_rows" => runner.query(|| {
            events()
                .group_by(|e| (e.id1, e.id2, e.id3, e.id4, e.id5, e.id6))
                .select(|g| (g.key, g.sum(|e| e.v3), g.count()))
        }),
        _ => unknown(name),
    }
}
