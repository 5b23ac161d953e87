//! Small-quantity revenue: what refusing small orders of some parts would lose in a year.

use arrowset::prelude::*;

use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<f64> {
    t.lineitem
        .join(&t.part)
        .where_(|l| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .filter_by(|(_, p)| p.p_brand.eq("Brand#23") & p.p_container.eq("MED BOX"))
        .group_by(|(_, p)| p.p_partkey)
        .window(|(l, _), w| (l, 0.2 * w.mean(l.l_quantity)))
        .filter_by(|(l, limit)| l.l_quantity.lt(limit))
        .summarize(|all| all.sum(|(l, _)| l.l_extendedprice) / 7)
}
