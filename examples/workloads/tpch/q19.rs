//! Discounted revenue: the revenue from three kinds of part, flown and delivered by hand.

use arrowset::prelude::*;

use super::shared::revenue;
use super::tables::Tables;

pub fn query(t: &Tables) -> DataSet<Decimal<4>> {
    t.lineitem
        .filter_by(|l| l.l_shipmode.is_in(["AIR", "AIR REG"]) & l.l_shipinstruct.eq("DELIVER IN PERSON"))
        .join(&t.part)
        .where_(|l| l.l_partkey)
        .equal_to(|p| p.p_partkey)
        .filter_by(|(l, p)| {
            let kind = |brand: &str, containers: [&str; 4], fewest: i32, largest: i32| {
                p.p_brand.eq(brand)
                    & p.p_container.is_in(containers)
                    & l.l_quantity.between(fewest, fewest + 10)
                    & p.p_size.between(1, largest)
            };
            kind("Brand#12", ["SM CASE", "SM BOX", "SM PACK", "SM PKG"], 1, 5)
                | kind("Brand#23", ["MED BAG", "MED BOX", "MED PKG", "MED PACK"], 10, 10)
                | kind("Brand#34", ["LG CASE", "LG BOX", "LG PACK", "LG PKG"], 20, 15)
        })
        .summarize(|all| all.sum(|(l, _)| revenue(l)))
}
