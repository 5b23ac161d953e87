//! Global sales opportunity: well-off customers who never ordered, by country code.

use arrowset::prelude::*;

use super::tables::{Customer, Tables};

pub fn query(t: &Tables) -> DataSet<(String, i64, Decimal<2>)> {
    let country = |c: Cols<Customer>| c.c_phone.substring(..2);
    let customers = t.customer.filter_by(|c| country(c).is_in(["13", "31", "23", "29", "30", "18", "17"]));
    let mean_balance = customers.filter_by(|c| c.c_acctbal.gt(0)).summarize(|all| all.mean(|c| c.c_acctbal));
    customers
        .cross(&mean_balance)
        .filter_by(|(c, mean)| c.c_acctbal.gt(mean))
        .select(|(c, _)| c)
        .anti_join(&t.orders)
        .where_(|c| c.c_custkey)
        .equal_to(|o| o.o_custkey)
        .group_by(country)
        .select(|g| (g.key, g.count(), g.sum(|c| c.c_acctbal)))
        .sort_by(|(code, _, _)| code)
}
