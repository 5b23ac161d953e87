//! Local supplier volume: revenue in Asia where customer and supplier share a nation.

use arrowset::prelude::*;

use super::shared::{date, in_months, nations_in, revenue};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, Decimal<4>)> {
    nations_in(t, "ASIA")
        .join(&t.customer)
        .where_(|n| n.n_nationkey)
        .equal_to(|c| c.c_nationkey)
        .join(&t.orders)
        .where_(|(_, c)| c.c_custkey)
        .equal_to(|o| o.o_custkey)
        .filter_by(|(_, o)| in_months(o.o_orderdate, date(1994, 1, 1), 12))
        .join(&t.lineitem)
        .where_(|(_, o)| o.o_orderkey)
        .equal_to(|l| l.l_orderkey)
        .select(|(((n, _), _), l)| (n, l))
        .join(&t.supplier)
        .where_(|(n, l)| (l.l_suppkey, n.n_nationkey))
        .equal_to(|s| (s.s_suppkey, s.s_nationkey))
        .group_by(|((n, _), _)| n.n_name)
        .select(|g| (g.key, g.sum(|((_, l), _)| revenue(l))))
        .sort_by(|(_, revenue)| revenue.desc())
}
