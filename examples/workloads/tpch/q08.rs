//! National market share: Brazil's share of one kind of part in America, by year.

use arrowset::prelude::*;

use super::shared::{date, nations_in, revenue, suppliers_with_nation};
use super::tables::Tables;

#[derive(Record)]
struct Sale {
    year: i32,
    volume: Decimal<4>,
    seller: String,
}

pub fn query(t: &Tables) -> DataSet<(i32, f64)> {
    let american_orders = t
        .orders
        .filter_by(|o| o.o_orderdate.between(date(1995, 1, 1), date(1996, 12, 31)))
        .join(&t.customer)
        .where_(|o| o.o_custkey)
        .equal_to(|c| c.c_custkey)
        .join(&nations_in(t, "AMERICA"))
        .where_(|(_, c)| c.c_nationkey)
        .equal_to(|n| n.n_nationkey)
        .select(|((o, _), _)| o);
    t.part
        .filter_by(|p| p.p_type.eq("ECONOMY ANODIZED STEEL"))
        .join(&t.lineitem)
        .where_(|p| p.p_partkey)
        .equal_to(|l| l.l_partkey)
        .join(&american_orders)
        .where_(|(_, l)| l.l_orderkey)
        .equal_to(|o| o.o_orderkey)
        .join(&suppliers_with_nation(t))
        .where_(|((_, l), _)| l.l_suppkey)
        .equal_to(|(s, _)| s.s_suppkey)
        .select(|(((_, l), o), (_, n))| Cols::<Sale> {
            year: o.o_orderdate.year(),
            volume: revenue(l),
            seller: n.n_name,
        })
        .group_by(|s| s.year)
        .select(|g| (g.key, g.filter(|s| s.seller.eq("BRAZIL")).sum(|s| s.volume) / g.sum(|s| s.volume)))
        .sort_by(|(year, _)| year)
}
