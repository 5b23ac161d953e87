//! Five queries of TPC-H with the largest tables joined first and every filter last.

use arrowset::prelude::*;

use crate::queries::Driver;
use crate::queries::shared::{date, in_months, revenue};
use crate::queries::tables::{Customer, Lineitem, Nation, Order, Tables};

pub fn run<D: Driver>(name: &str, driver: &D) -> Option<D::Output> {
    Some(match name {
        "q3" => driver.drive(q3),
        "q5" => driver.drive(q5),
        "q7" => driver.drive(q7),
        "q8" => driver.drive(q8),
        "q9" => driver.drive(q9),
        _ => return None,
    })
}

fn ordered_items(t: &Tables) -> DataSet<(Lineitem, Order)> {
    t.lineitem.join(&t.orders).where_(|l| l.l_orderkey).equal_to(|o| o.o_orderkey)
}

fn bought_items(t: &Tables) -> DataSet<(Lineitem, Order, Customer)> {
    let joined = ordered_items(t).join(&t.customer).where_(|(_, o)| o.o_custkey).equal_to(|c| c.c_custkey);
    joined.select(|((l, o), c)| (l, o, c))
}

/// Each item with its supplier's nation and its customer's.
fn trade(t: &Tables) -> DataSet<(Lineitem, Order, Nation, Nation)> {
    bought_items(t)
        .join(&t.supplier)
        .where_(|(l, _, _)| l.l_suppkey)
        .equal_to(|s| s.s_suppkey)
        .join(&t.nation)
        .where_(|(_, s)| s.s_nationkey)
        .equal_to(|n| n.n_nationkey)
        .join(&t.nation)
        .where_(|(((_, _, c), _), _)| c.c_nationkey)
        .equal_to(|n| n.n_nationkey)
        .select(|((((l, o, _), _), seller), buyer)| (l, o, seller, buyer))
}

fn q3(t: &Tables) -> DataSet<(i64, Decimal<4>, NaiveDate, i32)> {
    let day = date(1995, 3, 15);
    bought_items(t)
        .filter_by(|(l, o, c)| l.l_shipdate.gt(day) & o.o_orderdate.lt(day) & c.c_mktsegment.eq("BUILDING"))
        .group_by(|(l, o, _)| (l.l_orderkey, o.o_orderdate, o.o_shippriority))
        .select(|g| (g.key.0, g.sum(|(l, _, _)| revenue(l)), g.key.1, g.key.2))
        .sort_by(|row| (row.1.desc(), row.2))
        .first(10)
}

fn q5(t: &Tables) -> DataSet<(String, Decimal<4>)> {
    bought_items(t)
        .join(&t.supplier)
        .where_(|(l, _, _)| l.l_suppkey)
        .equal_to(|s| s.s_suppkey)
        .join(&t.nation)
        .where_(|(_, s)| s.s_nationkey)
        .equal_to(|n| n.n_nationkey)
        .join(&t.region)
        .where_(|(_, n)| n.n_regionkey)
        .equal_to(|r| r.r_regionkey)
        .filter_by(|((((_, o, c), s), _), r)| {
            c.c_nationkey.eq(s.s_nationkey) & r.r_name.eq("ASIA") & in_months(o.o_orderdate, date(1994, 1, 1), 12)
        })
        .group_by(|((_, n), _)| n.n_name)
        .select(|g| (g.key, g.sum(|((((l, _, _), _), _), _)| revenue(l))))
        .sort_by(|row| row.1.desc())
}

fn q7(t: &Tables) -> DataSet<(String, String, i32, Decimal<4>)> {
    trade(t)
        .filter_by(|(l, _, seller, buyer)| {
            let ships = |from: &str, to: &str| seller.n_name.eq(from) & buyer.n_name.eq(to);
            (ships("FRANCE", "GERMANY") | ships("GERMANY", "FRANCE"))
                & l.l_shipdate.between(date(1995, 1, 1), date(1996, 12, 31))
        })
        .group_by(|(l, _, seller, buyer)| (seller.n_name, buyer.n_name, l.l_shipdate.year()))
        .select(|g| (g.key.0, g.key.1, g.key.2, g.sum(|(l, ..)| revenue(l))))
        .sort_by(|row| (row.0, row.1, row.2))
}

fn q8(t: &Tables) -> DataSet<(i32, f64)> {
    trade(t)
        .join(&t.part)
        .where_(|(l, ..)| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .join(&t.region)
        .where_(|((.., buyer), _)| buyer.n_regionkey)
        .equal_to(|r| r.r_regionkey)
        .filter_by(|(((_, o, ..), p), r)| {
            o.o_orderdate.between(date(1995, 1, 1), date(1996, 12, 31))
                & p.p_type.eq("ECONOMY ANODIZED STEEL")
                & r.r_name.eq("AMERICA")
        })
        .select(|(((l, o, seller, _), _), _)| (o.o_orderdate.year(), revenue(l), seller.n_name))
        .group_by(|sale| sale.0)
        .select(|g| (g.key, g.sum(|sale| when(sale.2.eq("BRAZIL"), sale.1).otherwise(0)) / g.sum(|sale| sale.1)))
        .sort_by(|row| row.0)
}

fn q9(t: &Tables) -> DataSet<(String, i32, Decimal<4>)> {
    ordered_items(t)
        .join(&t.partsupp)
        .where_(|(l, _)| (l.l_partkey, l.l_suppkey))
        .equal_to(|ps| (ps.ps_partkey, ps.ps_suppkey))
        .select(|((l, o), ps)| (l, o.o_orderdate.year(), revenue(l) - ps.ps_supplycost * l.l_quantity))
        .join(&t.part)
        .where_(|(l, ..)| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .join(&t.supplier)
        .where_(|((l, ..), _)| l.l_suppkey)
        .equal_to(|s| s.s_suppkey)
        .join(&t.nation)
        .where_(|(_, s)| s.s_nationkey)
        .equal_to(|n| n.n_nationkey)
        .filter_by(|(((_, p), _), _)| p.p_name.contains("green"))
        .select(|((((_, year, profit), _), _), n)| (n.n_name, year, profit))
        .group_by(|row| (row.0, row.1))
        .select(|g| (g.key.0, g.key.1, g.sum(|row| row.2)))
        .sort_by(|row| (row.0, row.1.desc()))
}
