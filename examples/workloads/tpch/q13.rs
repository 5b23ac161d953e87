//! Customer distribution: how many customers placed each number of orders.

use arrowset::prelude::*;

use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(i64, i64)> {
    let ordinary_orders = t.orders.filter_by(|o| !o.o_comment.like("%special%requests%"));
    t.customer
        .left_outer_join(&ordinary_orders)
        .where_(|c| c.c_custkey)
        .equal_to(|o| o.o_custkey)
        .group_by(|(c, _)| c.c_custkey)
        .select(|g| g.filter(|(_, o)| o.is_some()).count())
        .group_by(|placed| placed)
        .select(|g| (g.key, g.count()))
        .sort_by(|(placed, customers)| (customers.desc(), placed.desc()))
}
