//! Returned item reporting: the customers whose returns cost most.

use arrowset::prelude::*;

use super::shared::{customers_with_nation, date, in_months, revenue};
use super::tables::Tables;

#[derive(Record)]
pub struct Loss {
    customer: i64,
    name: String,
    revenue: Decimal<4>,
    balance: Decimal<2>,
    nation: String,
    address: String,
    phone: String,
    comment: String,
}

pub fn query(t: &Tables) -> DataSet<Loss> {
    customers_with_nation(t)
        .join(&t.orders)
        .where_(|(c, _)| c.c_custkey)
        .equal_to(|o| o.o_custkey)
        .join(&t.lineitem)
        .where_(|(_, o)| o.o_orderkey)
        .equal_to(|l| l.l_orderkey)
        .filter_by(|((_, o), l)| in_months(o.o_orderdate, date(1993, 10, 1), 3) & l.l_returnflag.eq("R"))
        .group_by(|(((c, n), _), _)| {
            (c.c_custkey, c.c_name, c.c_acctbal, c.c_phone, n.n_name, c.c_address, c.c_comment)
        })
        .select(|g| {
            let (customer, name, balance, phone, nation, address, comment) = g.key;
            Cols::<Loss> {
                customer,
                name,
                revenue: g.sum(|(_, l)| revenue(l)),
                balance,
                nation,
                address,
                phone,
                comment,
            }
        })
        .sort_by(|loss| loss.revenue.desc())
        .first(20)
}
