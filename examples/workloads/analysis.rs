//! An analyst's everyday work, on tables in memory.

use arrowset::prelude::*;

use crate::runner::{Outcome, Runner, unknown};
use crate::tables::{Band, Basket, Event, Quote, Trade};

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let trades = || runner.table::<Trade>("trades");
    let events = || runner.table::<Event>("events");
    match name {
        "as_of" => runner.query(|| {
            let priced = trades().left_outer_join(&runner.table::<Quote>("quotes")).as_of(|t| t.time, |q| q.time);
            priced.where_(|t| t.symbol).equal_to(|q| q.symbol).select(|(t, q)| (t.id, q.bid))
        }),
        "band_join" => runner.query(|| {
            let banded =
                trades().join(&runner.table::<Band>("bands")).on(|t, b| t.price.ge(b.low) & t.price.le(b.high));
            banded.group_by(|(_, b)| b.band).select(|g| (g.key, g.count(), g.sum(|(t, _)| t.size)))
        }),
        "zones" => runner.query(|| {
            trades()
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
        "json_write" => runner.sink(|path| trades().write_json(path)),
        "rolling" => runner.query(|| {
            trades().group_by(|t| t.symbol).sort_group(|t| t.time).window(|t, w| {
                (t.id, w.rows(-99..=0).mean(t.price), w.range(-TimeDelta::hours(24)..=TimeDelta::zero()).max(t.price))
            })
        }),
        "pivot" => runner.query(|| events().group_by(|e| e.id6).pivot_on(|e| e.v2, 1..=15, |g| g.sum(|e| e.v3.some()))),
        "rollup" => runner.query(|| {
            events().group_by(|e| (e.id1, e.id2, e.id4)).rollup().select(|g| (g.key, g.count(), g.sum(|e| e.v3)))
        }),
        _ => unknown(name),
    }
}
