//! Pricing summary: what was billed, shipped and returned.

use arrowset::prelude::*;

use super::shared::{date, revenue};
use super::tables::Tables;

#[derive(Record)]
pub struct Summary {
    return_flag: String,
    line_status: String,
    quantity: Decimal<2>,
    base: Decimal<2>,
    discounted: Decimal<4>,
    charged: Decimal<6>,
    mean_quantity: f64,
    mean_price: f64,
    mean_discount: f64,
    items: i64,
}

pub fn query(t: &Tables) -> DataSet<Summary> {
    t.lineitem
        .filter_by(|l| l.l_shipdate.le(date(1998, 9, 2)))
        .group_by(|l| (l.l_returnflag, l.l_linestatus))
        .select(|g| Cols::<Summary> {
            return_flag: g.key.0,
            line_status: g.key.1,
            quantity: g.sum(|l| l.l_quantity),
            base: g.sum(|l| l.l_extendedprice),
            discounted: g.sum(revenue),
            charged: g.sum(|l| revenue(l) * (1 + l.l_tax)),
            mean_quantity: g.mean(|l| l.l_quantity),
            mean_price: g.mean(|l| l.l_extendedprice),
            mean_discount: g.mean(|l| l.l_discount),
            items: g.count(),
        })
        .sort_by(|s| (s.return_flag, s.line_status))
}
