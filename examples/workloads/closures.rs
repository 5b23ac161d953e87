//! Jobs as Flink's users write them, with a function for each row or group, over rows with strings.

use arrowset::prelude::*;

use crate::runner::{Outcome, Runner, unknown};

#[derive(Record)]
struct Visit {
    watch_id: i64,
    user_id: i64,
    event_time: NaiveDateTime,
    url: String,
    resolution_width: i16,
}

#[derive(Record)]
struct Page {
    url: String,
    title: String,
}

#[derive(Record)]
struct Item {
    l_partkey: i64,
    l_quantity: Decimal<2>,
    l_shipmode: String,
    l_shipinstruct: String,
    l_comment: String,
}

#[derive(Record)]
struct Order {
    o_orderkey: i64,
    o_custkey: i64,
    o_orderstatus: String,
    o_totalprice: Decimal<2>,
    o_orderpriority: String,
    o_clerk: String,
    o_comment: String,
}

#[derive(Record)]
struct Customer {
    c_custkey: i64,
    c_name: String,
    c_mktsegment: String,
}

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let (visits, items) = (|| runner.file::<Visit>("hits"), || runner.file::<Item>("lineitem"));
    let (orders, customers) = (|| runner.file::<Order>("orders"), || runner.file::<Customer>("customer"));
    match name {
        "map" => runner.query(|| {
            let hosts = visits().map(|v| (v.url.split('/').nth(2).unwrap_or("").to_owned(), v.resolution_width));
            hosts.group_by(|(host, _)| host).select(|g| (g.key, g.count(), g.sum(|(_, width)| width)))
        }),
        "map_text" => runner.query(|| {
            orders().map(|o| (o.o_orderkey, format!("{}: {}", o.o_orderpriority.to_uppercase(), o.o_comment)))
        }),
        "filter" => runner.query(|| {
            let regular = items().filter(|l| l.l_comment.contains("regular") && l.l_shipinstruct != "NONE");
            regular.group_by(|l| l.l_shipmode).count()
        }),
        "flat_map" => runner.query(|| {
            let words = orders().flat_map_into(|o, out| o.o_comment.split(' ').for_each(|word| out.collect(word)));
            words.group_by(|word| word).count()
        }),
        "join_function" => runner.query(|| {
            let pairs = orders().join(&customers()).where_(|o| o.o_custkey).equal_to(|c| c.c_custkey);
            let sales = pairs.flat_map_into(|(o, c), out| {
                if c.c_name.chars().last() != o.o_clerk.chars().last() {
                    out.collect((c.c_mktsegment, o.o_orderpriority, o.o_totalprice));
                }
            });
            sales.group_by(|(segment, priority, _)| (segment, priority)).select(|g| (g.key, g.sum(|sale| sale.2)))
        }),
        "co_group" => runner.query(|| {
            let both = customers().co_group(&orders()).where_(|c| c.c_custkey).equal_to(|o| o.o_custkey);
            both.with(|mut customers, orders, out| {
                let (mut count, mut paid, mut clerk) = (0_i64, dec!(0.00), None);
                for order in orders {
                    count += 1;
                    if order.o_orderstatus == "F" {
                        paid += order.o_totalprice;
                    }
                    clerk = clerk.max(Some(order.o_clerk));
                }
                if let Some(customer) = customers.next() {
                    out.collect((customer.c_name, count, paid, clerk));
                }
            })
        }),
        "reduce" => runner.query(|| {
            let remarks = items().select(|l| (l.l_partkey, l.l_quantity, l.l_comment));
            remarks.group_by(|(part, ..)| part).reduce(|a, b| (a.0, a.1 + b.1, a.2.max(b.2)))
        }),
        "reduce_group" => runner.query(|| {
            let by_user = visits().group_by(|v| v.user_id).sort_group(|v| (v.event_time, v.watch_id));
            by_user.reduce_group(|mut visits, out| {
                let Some(mut last) = visits.next() else { return };
                let (mut count, mut moves) = (1_i64, 0_i64);
                for visit in visits {
                    count += 1;
                    moves += i64::from(visit.url != last.url);
                    last = visit;
                }
                out.collect((last.user_id, count, moves));
            })
        }),
        "map_partition" => runner.query(|| {
            let parts = runner.file::<Page>("hits").map_partition(|pages, out| {
                let lengths = pages.filter(|page| !page.title.is_empty()).map(|page| page.title.len() + page.url.len());
                out.collect(lengths.fold((0_i64, 0), |(count, longest), length| (count + 1, length.max(longest))));
            });
            parts.reduce(|a, b| (a.0 + b.0, a.1.max(b.1)))
        }),
        _ => unknown(name),
    }
}
