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
    let total = stock.summarize(|all| all.sum(|(_, worth)| worth));
    stock
        .group_by(|(part, _)| part)
        .select(|g| (g.key, g.sum(|(_, worth)| worth)))
        .cross(&total)
        .filter_by(|((_, worth), total)| (worth * 10_000).gt(total))
        .select(|(important, _)| important)
        .sort_by(|(part, worth)| (worth.desc(), part))
}
