//! Parts and suppliers: how many suppliers without complaints offer each kind of part.

use arrowset::prelude::*;

use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<(String, String, i32, i64)> {
    let criticized = t.supplier.filter_by(|s| s.s_comment.like("%Customer%Complaints%"));
    t.partsupp
        .anti_join(&criticized)
        .where_(|ps| ps.ps_suppkey)
        .equal_to(|s| s.s_suppkey)
        .join(&t.part)
        .where_(|ps| ps.ps_partkey)
        .equal_to(|p| p.p_partkey)
        .filter_by(|(_, p)| p.p_brand.ne("Brand#45") & !p.p_type.starts_with("MEDIUM POLISHED"))
        .filter_by(|(_, p)| p.p_size.is_in([49, 14, 23, 45, 19, 3, 36, 9]))
        .group_by(|(_, p)| (p.p_brand, p.p_type, p.p_size))
        .select(|g| (g.key.0, g.key.1, g.key.2, g.count_distinct(|(ps, _)| ps.ps_suppkey)))
        .sort_by(|(brand, kind, size, suppliers)| (suppliers.desc(), brand, kind, size))
}
