//! Shipping priority: the most valuable orders that have not shipped.

use arrowset::prelude::*;

use super::shared::{date, revenue};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(i64, Decimal<4>, NaiveDate, i32)> {
    let day = date(1995, 3, 15);
    t.customer
        .join(&t.orders)
        .where_(|c| c.c_custkey)
        .equal_to(|o| o.o_custkey)
        .join(&t.lineitem)
        .where_(|(_, o)| o.o_orderkey)
        .equal_to(|l| l.l_orderkey)
        .filter_by(|((c, o), l)| c.c_mktsegment.eq("BUILDING") & o.o_orderdate.lt(day) & l.l_shipdate.gt(day))
        .group_by(|((_, o), l)| (l.l_orderkey, o.o_orderdate, o.o_shippriority))
        .select(|g| (g.key.0, g.sum(|(_, l)| revenue(l)), g.key.1, g.key.2))
        .sort_by(|(_, revenue, ordered, _)| (revenue.desc(), ordered))
        .first(10)
}
