//! Suppliers who kept orders waiting: those in Saudi Arabia who alone were late in an order with several.

use arrowset::prelude::*;

use super::shared::suppliers_in;
use super::tables::{Lineitem, Supplier, Tables};

pub fn query(t: &Tables) -> DataSet<(String, i64)> {
    let late_items = t.lineitem.filter_by(|l| l.l_receiptdate.gt(l.l_commitdate));
    let is_of_another_supplier = |(l, _): Cols<(Lineitem, Supplier)>, other: Cols<Lineitem>| {
        other.l_orderkey.eq(l.l_orderkey) & other.l_suppkey.ne(l.l_suppkey)
    };
    late_items
        .join(&t.orders)
        .where_(|l| l.l_orderkey)
        .equal_to(|o| o.o_orderkey)
        .filter_by(|(_, o)| o.o_orderstatus.eq("F"))
        .select(|(l, _)| l)
        .join(&suppliers_in(t, "SAUDI ARABIA"))
        .where_(|l| l.l_suppkey)
        .equal_to(|s| s.s_suppkey)
        .semi_join(&t.lineitem)
        .on(is_of_another_supplier)
        .anti_join(&late_items)
        .on(is_of_another_supplier)
        .group_by(|(_, s)| s.s_name)
        .select(|g| (g.key, g.count()))
        .sort_by(|(name, waits)| (waits.desc(), name))
        .first(100)
}
