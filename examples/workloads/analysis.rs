//! An analyst's everyday work, on tables in memory.

use crate::runner::{Outcome, Runner, unknown};
use crate::tables::{Basket, Trade};

pub fn run(name: &str, runner: &Runner) -> Outcome {
    match name {
        "zones" => runner.query(|| {
            runner
                .table::<Trade>("trades")
                .group_by(|t| {
                    (t.time.in_zone("America/New_York").start_of_day(), t.time.in_zone("Europe/Berlin").hour())
                })
                .select(|g| (g.key, g.count(), g.sum(|t| t.size)))
        }),
        "lists" => runner.query(|| {
            runner.table::<Basket>("baskets").select(|b| {
                let doubled = b.items.filter(|x| x.gt(500)).map(|x| x * 2);
                (b.id, b.items.contains(7), b.items.sum(), b.items.sort().slice(..3), doubled)
            })
        }),
        "json_read" => runner.query(|| runner.env.read_json::<Trade>(runner.path("trades.jsonl"))),
        "json_write" => runner.sink(|path| runner.table::<Trade>("trades").write_json(path)),
        _ => unknown(name),
    }
}
