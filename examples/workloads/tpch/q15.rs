//! Top supplier: who earned most in a quarter.

use arrowset::prelude::*;

use super::shared::{date, in_months, revenue};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(i64, String, String, String, Decimal<4>)> {
    let sales = t
        .lineitem
        .filter_by(|l| in_months(l.l_shipdate, date(1996, 1, 1), 3))
        .group_by(|l| l.l_suppkey)
        .select(|g| (g.key, g.sum(revenue)));
    let highest = sales.summarize(|all| all.max(|(_, revenue)| revenue));
    sales
        .semi_join(&highest)
        .where_(|(_, revenue)| revenue)
        .equal_to(|highest| highest)
        .join(&t.supplier)
        .where_(|(supplier, _)| supplier)
        .equal_to(|s| s.s_suppkey)
        .select(|((_, revenue), s)| (s.s_suppkey, s.s_name, s.s_address, s.s_phone, revenue))
        .sort_by(|top| top.0)
}
