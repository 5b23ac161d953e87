//! Volume shipping: trade between France and Germany, by year.

use arrowset::prelude::*;

use super::shared::{customers_with_nation, date, revenue, suppliers_with_nation};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, String, i32, Decimal<4>)> {
    suppliers_with_nation(t)
        .join(&t.lineitem)
        .where_(|(s, _)| s.s_suppkey)
        .equal_to(|l| l.l_suppkey)
        .join(&t.orders)
        .where_(|(_, l)| l.l_orderkey)
        .equal_to(|o| o.o_orderkey)
        .join(&customers_with_nation(t))
        .where_(|(_, o)| o.o_custkey)
        .equal_to(|(c, _)| c.c_custkey)
        .select(|((((_, seller), l), _), (_, buyer))| (seller.n_name, buyer.n_name, l))
        .filter_by(|(_, _, l)| l.l_shipdate.between(date(1995, 1, 1), date(1996, 12, 31)))
        .filter_by(|(seller, buyer, _)| {
            (seller.eq("FRANCE") & buyer.eq("GERMANY")) | (seller.eq("GERMANY") & buyer.eq("FRANCE"))
        })
        .group_by(|(seller, buyer, l)| (seller, buyer, l.l_shipdate.year()))
        .select(|g| (g.key.0, g.key.1, g.key.2, g.sum(|(_, _, l)| revenue(l))))
        .sort_by(|(seller, buyer, year, _)| (seller, buyer, year))
}
