//! Shipping modes and order priority: whether cheap shipping makes urgent orders late.

use arrowset::prelude::*;

use super::shared::{date, in_months};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, i64, i64)> {
    t.lineitem
        .filter_by(|l| l.l_shipmode.is_in(["MAIL", "SHIP"]))
        .filter_by(|l| l.l_commitdate.lt(l.l_receiptdate) & l.l_shipdate.lt(l.l_commitdate))
        .filter_by(|l| in_months(l.l_receiptdate, date(1994, 1, 1), 12))
        .join(&t.orders)
        .where_(|l| l.l_orderkey)
        .equal_to(|o| o.o_orderkey)
        .select(|(l, o)| (l.l_shipmode, o.o_orderpriority.is_in(["1-URGENT", "2-HIGH"])))
        .group_by(|(mode, _)| mode)
        .select(|g| (g.key, g.filter(|(_, is_high)| is_high).count(), g.filter(|(_, is_high)| !is_high).count()))
        .sort_by(|(mode, _, _)| mode)
}
