//! Suppliers who kept orders waiting: those in Saudi Arabia who alone were late in an order with several.

use arrowset::prelude::*;

use super::shared::suppliers_in;
use super::tables::{Lineitem, Tables};

pub fn query(t: &Tables) -> DataSet<(String, i64)> {
    let late_items = t.lineitem.filter_by(|l| l.l_receiptdate.gt(l.l_commitdate));
    let suppliers_of = |items: &DataSet<Lineitem>| {
        items
            .group_by(|l| l.l_orderkey)
            .select(|g| (g.key, g.min(|l| l.l_suppkey).ne(g.max(|l| l.l_suppkey))))
            .filter_by(|(_, several)| several)
    };
    late_items
        .semi_join(&suppliers_of(&t.lineitem))
        .where_(|l| l.l_orderkey)
        .equal_to(|(order, _)| order)
        .anti_join(&suppliers_of(&late_items))
        .where_(|l| l.l_orderkey)
        .equal_to(|(order, _)| order)
        .join(&t.orders)
        .where_(|l| l.l_orderkey)
        .equal_to(|o| o.o_orderkey)
        .filter_by(|(_, o)| o.o_orderstatus.eq("F"))
        .join(&suppliers_in(t, "SAUDI ARABIA"))
        .where_(|(l, _)| l.l_suppkey)
        .equal_to(|s| s.s_suppkey)
        .group_by(|(_, s)| s.s_name)
        .select(|g| (g.key, g.count()))
        .sort_by(|(name, waits)| (waits.desc(), name))
        .first(100)
}
