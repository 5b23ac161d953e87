//! Product type profit: the profit on green parts, by nation and year.

use arrowset::prelude::*;

use super::shared::{revenue, suppliers_with_nation};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, i32, Decimal<4>)> {
    t.part
        .filter_by(|p| p.p_name.contains("green"))
        .join(&t.partsupp)
        .where_(|p| p.p_partkey)
        .equal_to(|ps| ps.ps_partkey)
        .join(&t.lineitem)
        .where_(|(_, ps)| (ps.ps_partkey, ps.ps_suppkey))
        .equal_to(|l| (l.l_partkey, l.l_suppkey))
        .join(&suppliers_with_nation(t))
        .where_(|(_, l)| l.l_suppkey)
        .equal_to(|(s, _)| s.s_suppkey)
        .select(|(((_, ps), l), (_, n))| (n, ps, l))
        .join(&t.orders)
        .where_(|(_, _, l)| l.l_orderkey)
        .equal_to(|o| o.o_orderkey)
        .group_by(|((n, _, _), o)| (n.n_name, o.o_orderdate.year()))
        .select(|g| (g.key.0, g.key.1, g.sum(|((_, ps, l), _)| revenue(l) - ps.ps_supplycost * l.l_quantity)))
        .sort_by(|(nation, year, _)| (nation, year.desc()))
}
