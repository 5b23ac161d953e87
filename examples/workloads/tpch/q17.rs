//! Small-quantity revenue: what refusing small orders of some parts would lose in a year.

use arrowset::prelude::*;

use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<f64> {
    let items = t
        .lineitem
        .join(&t.part)
        .where_(|l| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .filter_by(|(_, p)| p.p_brand.eq("Brand#23") & p.p_container.eq("MED BOX"))
        .select(|(l, _)| l);
    let limits = items.group_by(|l| l.l_partkey).select(|g| (g.key, 0.2 * g.mean(|l| l.l_quantity)));
    items
        .join(&limits)
        .where_(|l| l.l_partkey)
        .equal_to(|(part, _)| part)
        .filter_by(|(l, (_, limit))| l.l_quantity.lt(limit))
        .select(|(l, _)| l.l_extendedprice)
        .sum(|price| price)
        .select(|price| price / 7)
}
