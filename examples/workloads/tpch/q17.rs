//! Small-quantity revenue: what refusing small orders of some parts would lose in a year.

use arrowset::prelude::*;

use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<f64> {
    let limits = t.lineitem.group_by(|l| l.l_partkey).select(|g| (g.key, 0.2 * g.mean(|l| l.l_quantity)));
    t.lineitem
        .join(&t.part)
        .where_(|l| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .filter_by(|(_, p)| p.p_brand.eq("Brand#23") & p.p_container.eq("MED BOX"))
        .join(&limits)
        .where_(|(_, p)| p.p_partkey)
        .equal_to(|(part, _)| part)
        .filter_by(|((l, _), (_, limit))| l.l_quantity.lt(limit))
        .summarize(|all| all.sum(|((l, _), _)| l.l_extendedprice) / 7)
}
