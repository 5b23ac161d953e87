//! Minimum cost supplier: who in Europe sells each brass part for least.

use arrowset::prelude::*;

use super::shared::nations_in;
use super::tables::Tables;

#[derive(Record)]
pub struct Offer {
    balance: Decimal<2>,
    supplier: String,
    nation: String,
    part: i64,
    manufacturer: String,
    address: String,
    phone: String,
    comment: String,
}

pub fn query(t: &Tables) -> DataSet<Offer> {
    let suppliers = t.supplier.join(&nations_in(t, "EUROPE")).where_(|s| s.s_nationkey).equal_to(|n| n.n_nationkey);
    let offers = t.partsupp.join(&suppliers).where_(|ps| ps.ps_suppkey).equal_to(|(s, _)| s.s_suppkey);
    let cheapest = offers.group_by(|(ps, _)| ps.ps_partkey).select(|g| (g.key, g.min(|(ps, _)| ps.ps_supplycost)));
    t.part
        .filter_by(|p| p.p_size.eq(15) & p.p_type.ends_with("BRASS"))
        .join(&offers)
        .where_(|p| p.p_partkey)
        .equal_to(|(ps, _)| ps.ps_partkey)
        .join(&cheapest)
        .where_(|(p, (ps, _))| (p.p_partkey, ps.ps_supplycost))
        .equal_to(|cheapest| cheapest)
        .select(|((p, (_, (s, n))), _)| Cols::<Offer> {
            balance: s.s_acctbal,
            supplier: s.s_name,
            nation: n.n_name,
            part: p.p_partkey,
            manufacturer: p.p_mfgr,
            address: s.s_address,
            phone: s.s_phone,
            comment: s.s_comment,
        })
        .sort_by(|o| (o.balance.desc(), o.nation, o.supplier, o.part))
        .first(100)
}
