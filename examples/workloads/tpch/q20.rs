//! Potential part promotion: the suppliers in Canada with too much of a forest part.

use arrowset::prelude::*;

use super::shared::{date, in_months, suppliers_in};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, String)> {
    let forest_parts = t.part.filter_by(|p| p.p_name.starts_with("forest"));
    let shipped = t
        .lineitem
        .filter_by(|l| in_months(l.l_shipdate, date(1994, 1, 1), 12))
        .group_by(|l| (l.l_partkey, l.l_suppkey))
        .select(|g| (g.key, g.sum(|l| l.l_quantity)));
    let excess = t
        .partsupp
        .semi_join(&forest_parts)
        .where_(|ps| ps.ps_partkey)
        .equal_to(|p| p.p_partkey)
        .join(&shipped)
        .where_(|ps| (ps.ps_partkey, ps.ps_suppkey))
        .equal_to(|(key, _)| key)
        .filter_by(|(ps, (_, quantity))| ps.ps_availqty.gt(dec!(0.5) * quantity));
    suppliers_in(t, "CANADA")
        .semi_join(&excess)
        .where_(|s| s.s_suppkey)
        .equal_to(|(ps, _)| ps.ps_suppkey)
        .select(|s| (s.s_name, s.s_address))
        .sort_by(|(name, _)| name)
}
