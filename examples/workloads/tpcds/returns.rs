//! Sales beside their returns, so that two large tables are joined.

use arrowset::prelude::*;

use super::shared::{catalog_sales, store_sales};
use super::tables::{CatalogReturn, CatalogSale, Day, StoreReturn, StoreSale, Tables};

fn is_store_return(ss: Cols<StoreSale>, sr: Cols<StoreReturn>) -> Col<bool> {
    ss.ss_ticket_number.eq(sr.sr_ticket_number) & ss.ss_item_sk.eq(sr.sr_item_sk)
}

fn is_catalog_return(cs: Cols<CatalogSale>, cr: Cols<CatalogReturn>) -> Col<bool> {
    cs.cs_order_number.eq(cr.cr_order_number) & cs.cs_item_sk.eq(cr.cr_item_sk)
}

pub fn q16(t: &Tables) -> DataSet<impl Record + use<>> {
    t.catalog_sales
        .join(&t.date_dim)
        .on(|cs, d| cs.cs_ship_date_sk.eq(d.d_date_sk))
        .join(&t.customer_address)
        .on(|(cs, _), ca| cs.cs_ship_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .join(&t.call_center)
        .on(|(cs, ..), cc| cs.cs_call_center_sk.eq(cc.cc_call_center_sk))
        .flat()
        .filter_by(|(_, d, ..)| d.d_date.between(date!(2002 - 02 - 01), date!(2002 - 04 - 02)))
        .filter_by(|(.., ca, cc)| ca.ca_state.eq("GA") & cc.cc_county.eq("Williamson County"))
        .select(|(cs, ..)| cs)
        .semi_join(&t.catalog_sales)
        .on(|a, b| a.cs_order_number.eq(b.cs_order_number) & a.cs_warehouse_sk.ne(b.cs_warehouse_sk))
        .anti_join(&t.catalog_returns)
        .on(|cs, cr| cs.cs_order_number.eq(cr.cr_order_number))
        .summarize(|all| {
            (
                all.count_distinct(|cs| cs.cs_order_number),
                all.sum(|cs| cs.cs_ext_ship_cost),
                all.sum(|cs| cs.cs_net_profit),
            )
        })
}

pub fn q25(t: &Tables) -> DataSet<impl Record + use<>> {
    let is_soon = |d: Cols<Day>| d.d_moy.between(4, 10) & d.d_year.eq(2001);
    store_sales(t)
        .join(&t.store_returns)
        .on(|(ss, _), sr| is_store_return(ss, sr) & ss.ss_customer_sk.eq(sr.sr_customer_sk))
        .flat()
        .join(&catalog_sales(t))
        .on(|(.., sr), (cs, _)| sr.sr_customer_sk.eq(cs.cs_bill_customer_sk) & sr.sr_item_sk.eq(cs.cs_item_sk))
        .flat()
        .join(&t.date_dim)
        .on(|(_, _, sr, _), d| sr.sr_returned_date_sk.eq(d.d_date_sk))
        .flat()
        .join(&t.store)
        .on(|(ss, ..), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .join(&t.item)
        .on(|(ss, ..), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .filter_by(|(_, sold, _, (_, ordered), returned, ..)| {
            sold.d_moy.eq(4) & sold.d_year.eq(2001) & is_soon(returned) & is_soon(ordered)
        })
        .group_by(|(.., s, i)| (i.i_item_id, i.i_item_desc, s.s_store_id, s.s_store_name))
        .select(|g| {
            let (profit, loss) = (g.sum(|(ss, ..)| ss.ss_net_profit), g.sum(|(_, _, sr, ..)| sr.sr_net_loss));
            (g.key, profit, loss, g.sum(|(_, _, _, (cs, _), ..)| cs.cs_net_profit))
        })
        .sort_by(|(key, ..)| key)
        .first(100)
}

pub fn q40(t: &Tables) -> DataSet<impl Record + use<>> {
    catalog_sales(t)
        .left_outer_join(&t.catalog_returns)
        .on(|(cs, _), cr| is_catalog_return(cs, cr))
        .flat()
        .join(&t.warehouse)
        .on(|(cs, ..), w| cs.cs_warehouse_sk.eq(w.w_warehouse_sk))
        .flat()
        .join(&t.item)
        .on(|(cs, ..), i| cs.cs_item_sk.eq(i.i_item_sk))
        .flat()
        .filter_by(|(.., i)| i.i_current_price.between(dec!(0.99), dec!(1.49)))
        .filter_by(|(_, d, ..)| d.d_date.between(date!(2000 - 02 - 10), date!(2000 - 04 - 10)))
        .group_by(|(.., w, i)| (w.w_state, i.i_item_id))
        .select(|g| {
            let kept = |is_earlier: bool| {
                g.sum(|(cs, d, cr, ..)| {
                    let price = cs.cs_sales_price - cr.cr_refunded_cash.unwrap_or(0);
                    when(d.d_date.lt(date!(2000 - 03 - 11)).eq(is_earlier), price).otherwise(0)
                })
            };
            (g.key, kept(true), kept(false))
        })
        .sort_by(|(key, ..)| key)
        .first(100)
}

pub fn q50(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.store_returns)
        .on(|(ss, _), sr| is_store_return(ss, sr) & ss.ss_customer_sk.eq(sr.sr_customer_sk))
        .flat()
        .join(&t.store)
        .on(|(ss, ..), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .join(&t.date_dim)
        .on(|(_, _, sr, _), d| sr.sr_returned_date_sk.eq(d.d_date_sk))
        .flat()
        .filter_by(|(.., returned)| returned.d_year.eq(2001) & returned.d_moy.eq(8))
        .select(|(ss, _, sr, s, _)| ((s.s_store_name, s.s_city, s.s_zip), sr.sr_returned_date_sk - ss.ss_sold_date_sk))
        .group_by(|(store, _)| store)
        .select(|g| {
            let (soon, later) = (g.filter(|(_, days)| days.le(30)), g.filter(|(_, days)| days.between(31, 90)));
            (g.key, soon.count(), later.count(), g.filter(|(_, days)| days.gt(90)).count())
        })
        .sort_by(|(store, ..)| store)
        .first(100)
}

pub fn q78(t: &Tables) -> DataSet<impl Record + use<>> {
    let shop = store_sales(t)
        .left_outer_join(&t.store_returns)
        .on(|(ss, _), sr| is_store_return(ss, sr))
        .flat()
        .filter_by(|(.., sr)| sr.sr_ticket_number.is_none())
        .group_by(|(ss, d, _)| (d.d_year, (ss.ss_item_sk, ss.ss_customer_sk)))
        .select(|g| (g.key, g.sum(|(ss, ..)| ss.ss_quantity), g.sum(|(ss, ..)| ss.ss_sales_price)));
    let mail = catalog_sales(t)
        .left_outer_join(&t.catalog_returns)
        .on(|(cs, _), cr| is_catalog_return(cs, cr))
        .flat()
        .filter_by(|(.., cr)| cr.cr_order_number.is_none())
        .group_by(|(cs, d, _)| (d.d_year, (cs.cs_item_sk, cs.cs_bill_customer_sk)))
        .select(|g| (g.key, g.sum(|(cs, ..)| cs.cs_quantity), g.sum(|(cs, ..)| cs.cs_sales_price)));
    shop.left_outer_join(&mail)
        .where_(|(key, ..)| key)
        .equal_to(|(key, ..)| key)
        .filter_by(|(((year, _), ..), mail)| mail.1.unwrap_or(0).gt(0) & year.eq(2000))
        .select(|(((_, pair), units, price), mail)| (pair, units, price, mail.1, mail.2))
        .sort_by(|(pair, ..)| pair)
        .first(100)
}

pub fn q93(t: &Tables) -> DataSet<impl Record + use<>> {
    t.store_sales
        .left_outer_join(&t.store_returns)
        .on(is_store_return)
        .join(&t.reason)
        .on(|(_, sr), r| sr.sr_reason_sk.eq(r.r_reason_sk))
        .flat()
        .filter_by(|(.., r)| r.r_reason_desc.eq("reason 28"))
        .group_by(|(ss, ..)| ss.ss_customer_sk)
        .select(|g| {
            (g.key, g.sum(|(ss, sr, _)| (ss.ss_quantity - sr.sr_return_quantity.unwrap_or(0)) * ss.ss_sales_price))
        })
        .sort_by(|(buyer, total)| (total, buyer))
        .first(100)
}

pub fn q95(t: &Tables) -> DataSet<impl Record + use<>> {
    let split = t
        .web_sales
        .join(&t.web_sales)
        .on(|a, b| a.ws_order_number.eq(b.ws_order_number))
        .filter_by(|(a, b)| a.ws_warehouse_sk.ne(b.ws_warehouse_sk))
        .select(|(a, _)| a.ws_order_number);
    let returned = t.web_returns.join(&split).on(|wr, order| wr.wr_order_number.eq(order));
    t.web_sales
        .join(&t.date_dim)
        .on(|ws, d| ws.ws_ship_date_sk.eq(d.d_date_sk))
        .join(&t.customer_address)
        .on(|(ws, _), ca| ws.ws_ship_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .join(&t.web_site)
        .on(|(ws, ..), site| ws.ws_web_site_sk.eq(site.web_site_sk))
        .flat()
        .filter_by(|(_, d, ..)| d.d_date.between(date!(1999 - 02 - 01), date!(1999 - 04 - 02)))
        .filter_by(|(.., ca, site)| ca.ca_state.eq("IL") & site.web_company_name.eq("pri"))
        .select(|(ws, ..)| ws)
        .semi_join(&split)
        .on(|ws, order| ws.ws_order_number.eq(order))
        .semi_join(&returned)
        .on(|ws, (wr, _)| ws.ws_order_number.eq(wr.wr_order_number))
        .summarize(|all| {
            (
                all.count_distinct(|ws| ws.ws_order_number),
                all.sum(|ws| ws.ws_ext_ship_cost),
                all.sum(|ws| ws.ws_net_profit),
            )
        })
}
