//! Important stock: the parts that make up most of the stock in Germany.

use arrowset::prelude::*;

use super::shared::suppliers_in;
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(i64, Decimal<2>)> {
    let stock = t
        .partsupp
        .join(&suppliers_in(t, "GERMANY"))
        .where_(|ps| ps.ps_suppkey)
        .equal_to(|s| s.s_suppkey)
        .select(|(ps, _)| (ps.ps_partkey, ps.ps_supplycost * ps.ps_availqty));
    let total = stock.select(|(_, worth)| worth).sum(|worth| worth);
    stock
        .group_by(|(part, _)| part)
        .select(|g| (g.key, g.sum(|(_, worth)| worth)))
        .join(&total)
        .where_(|_| lit(0))
        .equal_to(|_| lit(0))
        .filter_by(|((_, worth), total)| (worth * 10_000).gt(total))
        .select(|(important, _)| important)
        .sort_by(|(part, worth)| (worth.desc(), part))
}
