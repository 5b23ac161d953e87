//! Total sorts of tables in memory.

use arrowset::prelude::*;

use crate::runner::{Outcome, Runner, unknown};
use crate::tables::{Event, Fact};

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let facts = || runner.table::<Fact>("facts");
    let events = || runner.table::<Event>("events");
    match name {
        "ints" => runner.query(|| facts().sort_by(|f| f.big_key).select(|f| f.big_key)),
        "ints_payload" => runner.query(|| facts().sort_by(|f| f.big_key).select(|f| (f.big_key, f.medium_name, f.v1))),
        "strings" => {
            runner.query(|| events().sort_by(|e| (e.id3, e.id4.desc(), e.v3)).select(|e| (e.id3, e.id4, e.v3)))
        }
        "top_100" => runner.query(|| events().sort_by(|e| (e.v3.desc(), e.id3)).first(100).select(|e| (e.id3, e.v3))),
        _ => unknown(name),
    }
}
