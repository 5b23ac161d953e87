//! Order priority checking: orders with a late item, by priority.

use arrowset::prelude::*;

use super::shared::{date, in_months};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, i64)> {
    let late_items = t.lineitem.filter_by(|l| l.l_commitdate.lt(l.l_receiptdate));
    t.orders
        .filter_by(|o| in_months(o.o_orderdate, date(1993, 7, 1), 3))
        .semi_join(&late_items)
        .where_(|o| o.o_orderkey)
        .equal_to(|l| l.l_orderkey)
        .group_by(|o| o.o_orderpriority)
        .select(|g| (g.key, g.count()))
        .sort_by(|(priority, _)| priority)
}
