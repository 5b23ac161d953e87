//! Promotion effect: the percentage of a month's revenue that came from promoted parts.

use arrowset::prelude::*;

use super::shared::{date, in_months, revenue};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<f64> {
    t.lineitem
        .filter_by(|l| in_months(l.l_shipdate, date(1995, 9, 1), 1))
        .join(&t.part)
        .where_(|l| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .select(|(l, p)| (p.p_type.starts_with("PROMO"), revenue(l)))
        .summarize(|all| 100 * all.filter(|sale| sale.0).sum(|sale| sale.1) / all.sum(|sale| sale.1))
}
