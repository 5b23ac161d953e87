//! A table of facts, joined to its dimensions and summed up.

use arrowset::prelude::*;

use super::shared::{catalog_sales, store_sales};
use super::tables::Tables;

pub fn q3(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.item)
        .on(|(ss, _), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .filter_by(|(_, d, i)| i.i_manufact_id.eq(128) & d.d_moy.eq(11))
        .group_by(|(_, d, i)| (d.d_year, (i.i_brand_id, i.i_brand)))
        .select(|g| (g.key, g.sum(|(ss, ..)| ss.ss_ext_sales_price)))
        .sort_by(|((year, brand), total)| (year, total.desc(), brand))
        .first(100)
}

pub fn q7(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.customer_demographics)
        .on(|(ss, _), cd| ss.ss_cdemo_sk.eq(cd.cd_demo_sk))
        .flat()
        .join(&t.item)
        .on(|(ss, ..), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .join(&t.promotion)
        .on(|(ss, ..), p| ss.ss_promo_sk.eq(p.p_promo_sk))
        .flat()
        .filter_by(|(_, _, cd, ..)| {
            cd.cd_gender.eq("M") & cd.cd_marital_status.eq("S") & cd.cd_education_status.eq("College")
        })
        .filter_by(|(_, d, .., p)| (p.p_channel_email.eq("N") | p.p_channel_event.eq("N")) & d.d_year.eq(2000))
        .select(|(ss, _, _, i, _)| (ss, i.i_item_id))
        .group_by(|(_, item)| item)
        .select(|g| {
            let (quantity, listed) = (g.mean(|(ss, _)| ss.ss_quantity), g.mean(|(ss, _)| ss.ss_list_price));
            (g.key, quantity, listed, g.mean(|(ss, _)| ss.ss_coupon_amt), g.mean(|(ss, _)| ss.ss_sales_price))
        })
        .sort_by(|(item, ..)| item)
        .first(100)
}

pub fn q13(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.store)
        .on(|(ss, _), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .join(&t.customer_demographics)
        .on(|(ss, ..), cd| ss.ss_cdemo_sk.eq(cd.cd_demo_sk))
        .flat()
        .join(&t.household_demographics)
        .on(|(ss, ..), hd| ss.ss_hdemo_sk.eq(hd.hd_demo_sk))
        .flat()
        .join(&t.customer_address)
        .on(|(ss, ..), ca| ss.ss_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .filter_by(|(_, d, .., ca)| d.d_year.eq(2001) & ca.ca_country.eq("United States"))
        .filter_by(|(ss, _, _, cd, hd, _)| {
            let is = |status: &str, education: &str, price: i32, dependants: i32| {
                cd.cd_marital_status.eq(status)
                    & cd.cd_education_status.eq(education)
                    & ss.ss_sales_price.between(price, price + 50)
                    & hd.hd_dep_count.eq(dependants)
            };
            is("M", "Advanced Degree", 100, 3) | is("S", "College", 50, 1) | is("W", "2 yr Degree", 150, 1)
        })
        .filter_by(|(ss, .., ca)| {
            ca.ca_state.is_in(["TX", "OH"]) & ss.ss_net_profit.between(100, 200)
                | ca.ca_state.is_in(["OR", "NM", "KY"]) & ss.ss_net_profit.between(150, 300)
                | ca.ca_state.is_in(["VA", "TX", "MS"]) & ss.ss_net_profit.between(50, 250)
        })
        .select(|(ss, ..)| ss)
        .summarize(|all| {
            (
                all.mean(|ss| ss.ss_quantity),
                all.mean(|ss| ss.ss_ext_sales_price),
                all.sum(|ss| ss.ss_ext_wholesale_cost),
            )
        })
}

pub fn q15(t: &Tables) -> DataSet<impl Record + use<>> {
    catalog_sales(t)
        .join(&t.customer)
        .on(|(cs, _), c| cs.cs_bill_customer_sk.eq(c.c_customer_sk))
        .flat()
        .join(&t.customer_address)
        .on(|(.., c), ca| c.c_current_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .filter_by(|(cs, .., ca)| {
            ca.ca_zip.substring(..5).is_in(["85669", "86197", "88274", "83405", "86475"])
                | ca.ca_state.is_in(["CA", "WA", "GA"])
                | cs.cs_sales_price.gt(500)
        })
        .filter_by(|(_, d, ..)| d.d_qoy.eq(2) & d.d_year.eq(2001))
        .group_by(|(.., ca)| ca.ca_zip)
        .select(|g| (g.key, g.sum(|(cs, ..)| cs.cs_sales_price)))
        .sort_by(|(zip, _)| zip)
        .first(100)
}

pub fn q19(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.item)
        .on(|(ss, _), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .join(&t.customer)
        .on(|(ss, ..), c| ss.ss_customer_sk.eq(c.c_customer_sk))
        .flat()
        .join(&t.customer_address)
        .on(|(.., c), ca| c.c_current_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .join(&t.store)
        .on(|(ss, ..), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .filter_by(|(_, d, i, ..)| i.i_manager_id.eq(8) & d.d_moy.eq(11) & d.d_year.eq(1998))
        .filter_by(|(.., ca, s)| ca.ca_zip.substring(..5).ne(s.s_zip.substring(..5)))
        .group_by(|(_, _, i, ..)| (i.i_brand_id, i.i_brand, i.i_manufact_id, i.i_manufact))
        .select(|g| (g.key, g.sum(|(ss, ..)| ss.ss_ext_sales_price)))
        .sort_by(|(key, total)| (total.desc(), key))
        .first(100)
}

pub fn q37(t: &Tables) -> DataSet<impl Record + use<>> {
    t.item
        .join(&t.inventory)
        .on(|i, inv| i.i_item_sk.eq(inv.inv_item_sk))
        .join(&t.date_dim)
        .on(|(_, inv), d| inv.inv_date_sk.eq(d.d_date_sk))
        .flat()
        .join(&t.catalog_sales)
        .on(|(i, ..), cs| i.i_item_sk.eq(cs.cs_item_sk))
        .flat()
        .filter_by(|(i, ..)| i.i_current_price.between(68, 98) & i.i_manufact_id.is_in([677, 940, 694, 808]))
        .filter_by(|(_, _, d, _)| d.d_date.between(date!(2000 - 02 - 01), date!(2000 - 04 - 01)))
        .filter_by(|(_, inv, ..)| inv.inv_quantity_on_hand.between(100, 500))
        .select(|(i, ..)| (i.i_item_id, i.i_item_desc, i.i_current_price))
        .distinct()
        .sort_by(|item| item)
        .first(100)
}

pub fn q72(t: &Tables) -> DataSet<impl Record + use<>> {
    catalog_sales(t)
        .join(&t.date_dim)
        .on(|(cs, _), shipped| cs.cs_ship_date_sk.eq(shipped.d_date_sk))
        .flat()
        .join(&t.customer_demographics)
        .on(|(cs, ..), cd| cs.cs_bill_cdemo_sk.eq(cd.cd_demo_sk))
        .flat()
        .join(&t.household_demographics)
        .on(|(cs, ..), hd| cs.cs_bill_hdemo_sk.eq(hd.hd_demo_sk))
        .flat()
        .join(&t.date_dim)
        .on(|(_, sold, ..), counted| sold.d_week_seq.eq(counted.d_week_seq))
        .flat()
        .join(&t.inventory)
        .on(|(cs, .., counted), inv| cs.cs_item_sk.eq(inv.inv_item_sk) & counted.d_date_sk.eq(inv.inv_date_sk))
        .flat()
        .join(&t.warehouse)
        .on(|(.., inv), w| inv.inv_warehouse_sk.eq(w.w_warehouse_sk))
        .flat()
        .join(&t.item)
        .on(|(cs, ..), i| cs.cs_item_sk.eq(i.i_item_sk))
        .flat()
        .left_outer_join(&t.promotion)
        .on(|(cs, ..), p| cs.cs_promo_sk.eq(p.p_promo_sk))
        .flat()
        .left_outer_join(&t.catalog_returns)
        .on(|(cs, ..), cr| cs.cs_item_sk.eq(cr.cr_item_sk) & cs.cs_order_number.eq(cr.cr_order_number))
        .flat()
        .filter_by(|(cs, sold, shipped, cd, hd, _, inv, ..)| {
            inv.inv_quantity_on_hand.lt(cs.cs_quantity)
                & shipped.d_date.gt(sold.d_date.add_days(5))
                & hd.hd_buy_potential.eq(">10000")
                & sold.d_year.eq(1999)
                & cd.cd_marital_status.eq("D")
        })
        .group_by(|(_, sold, .., w, i, _, _)| (i.i_item_desc, w.w_warehouse_name, sold.d_week_seq))
        .select(|g| (g.key, g.filter(|(.., p, _)| p.p_promo_sk.is_some()).count(), g.count()))
        .sort_by(|(key, _, count)| (count.desc(), key))
        .first(100)
}
