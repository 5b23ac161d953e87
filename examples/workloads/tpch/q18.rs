//! Large volume customers: the dearest orders of more than 300 pieces.

use arrowset::prelude::*;

use super::tables::Tables;

#[derive(Record)]
pub struct LargeOrder {
    name: String,
    customer: i64,
    order: i64,
    placed: NaiveDate,
    price: Decimal<2>,
    quantity: Decimal<2>,
}

pub fn query(t: &Tables) -> DataSet<LargeOrder> {
    let large = t
        .lineitem
        .group_by(|l| l.l_orderkey)
        .select(|g| (g.key, g.sum(|l| l.l_quantity)))
        .filter_by(|(_, quantity)| quantity.gt(300));
    t.customer
        .join(&t.orders)
        .where_(|c| c.c_custkey)
        .equal_to(|o| o.o_custkey)
        .join(&t.lineitem)
        .where_(|(_, o)| o.o_orderkey)
        .equal_to(|l| l.l_orderkey)
        .semi_join(&large)
        .where_(|((_, o), _)| o.o_orderkey)
        .equal_to(|(order, _)| order)
        .group_by(|((c, o), _)| (c.c_name, c.c_custkey, o.o_orderkey, o.o_orderdate, o.o_totalprice))
        .select(|g| {
            let (name, customer, order, placed, price) = g.key;
            Cols::<LargeOrder> { name, customer, order, placed, price, quantity: g.sum(|(_, l)| l.l_quantity) }
        })
        .sort_by(|o| (o.price.desc(), o.placed))
        .first(100)
}
