//! What several queries say alike.

use arrowset::chrono::Months;
use arrowset::prelude::*;

use super::tables::{Customer, Lineitem, Nation, Supplier, Tables};

pub fn revenue(l: Cols<Lineitem>) -> Col<Decimal<4>> {
    l.l_extendedprice * (1 - l.l_discount)
}

pub fn date(year: i32, month: u32, day: u32) -> NaiveDate {
    NaiveDate::from_ymd_opt(year, month, day).expect("a real date")
}

/// Whether `day` lies in the `months` that begin with `first`.
pub fn in_months(day: Col<NaiveDate>, first: NaiveDate, months: u32) -> Col<bool> {
    day.ge(first) & day.lt(first + Months::new(months))
}

pub fn nations_in(t: &Tables, region: &str) -> DataSet<Nation> {
    let nations = t.nation.join(&t.region).where_(|n| n.n_regionkey).equal_to(|r| r.r_regionkey);
    nations.filter_by(|(_, r)| r.r_name.eq(region)).select(|(n, _)| n)
}

pub fn suppliers_in(t: &Tables, nation: &str) -> DataSet<Supplier> {
    suppliers_with_nation(t).filter_by(|(_, n)| n.n_name.eq(nation)).select(|(s, _)| s)
}

pub fn suppliers_with_nation(t: &Tables) -> DataSet<(Supplier, Nation)> {
    t.supplier.join(&t.nation).where_(|s| s.s_nationkey).equal_to(|n| n.n_nationkey)
}

pub fn customers_with_nation(t: &Tables) -> DataSet<(Customer, Nation)> {
    t.customer.join(&t.nation).where_(|c| c.c_nationkey).equal_to(|n| n.n_nationkey)
}
