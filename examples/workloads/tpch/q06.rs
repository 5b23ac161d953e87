//! Forecasting revenue change: what some discounts cost in a year.

use arrowset::prelude::*;

use super::shared::{date, in_months};
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<Decimal<4>> {
    t.lineitem
        .filter_by(|l| in_months(l.l_shipdate, date(1994, 1, 1), 12))
        .filter_by(|l| l.l_discount.between(0.05, 0.07) & l.l_quantity.lt(24))
        .summarize(|all| all.sum(|l| l.l_extendedprice * l.l_discount))
}
