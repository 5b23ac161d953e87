//! Sales in stores, by catalog and on the web, put together or compared.

use arrowset::prelude::*;

use super::shared::{catalog_sales, in_year_from, store_sales, web_sales};
use super::tables::{Day, Tables};

type Key = Option<i32>;
type Price = Option<Decimal<2>>;

pub fn q10(t: &Tables) -> DataSet<impl Record + use<>> {
    let buyers = |sales: DataSet<(Key, Day)>| {
        sales.filter_by(|(_, d)| d.d_year.eq(2002) & d.d_moy.between(1, 4)).select(|(buyer, _)| buyer)
    };
    let in_shops = buyers(store_sales(t).select(|(ss, d)| (ss.ss_customer_sk, d)));
    let on_web = buyers(web_sales(t).select(|(ws, d)| (ws.ws_bill_customer_sk, d)));
    let by_mail = buyers(catalog_sales(t).select(|(cs, d)| (cs.cs_ship_customer_sk, d)));
    let counties = ["Rush County", "Toole County", "Jefferson County", "Dona Ana County", "La Porte County"];
    t.customer
        .join(&t.customer_address)
        .on(|c, ca| c.c_current_addr_sk.eq(ca.ca_address_sk))
        .join(&t.customer_demographics)
        .on(|(c, _), cd| c.c_current_cdemo_sk.eq(cd.cd_demo_sk))
        .flat()
        .filter_by(|(_, ca, _)| ca.ca_county.is_in(counties))
        .semi_join(&in_shops)
        .on(|(c, ..), buyer| c.c_customer_sk.eq(buyer))
        .semi_join(&on_web.union(&by_mail))
        .on(|(c, ..), buyer| c.c_customer_sk.eq(buyer))
        .group_by(|(.., cd)| {
            let person = (cd.cd_gender, cd.cd_marital_status, cd.cd_education_status);
            (person, cd.cd_purchase_estimate, cd.cd_credit_rating, cd.cd_dep_count)
        })
        .count()
        .sort_by(|(key, _)| key)
        .first(100)
}

pub fn q33(t: &Tables) -> DataSet<impl Record + use<>> {
    let electronics = t.item.filter_by(|i| i.i_category.eq("Electronics"));
    let by_maker = |sales: DataSet<(Key, i32, Price, Day)>| {
        sales
            .join(&t.customer_address)
            .on(|(address, ..), ca| address.eq(ca.ca_address_sk))
            .join(&t.item)
            .on(|((_, item, ..), _), i| item.eq(i.i_item_sk))
            .flat()
            .semi_join(&electronics)
            .on(|(.., i), other| i.i_manufact_id.eq(other.i_manufact_id))
            .filter_by(|((.., d), ca, _)| d.d_year.eq(1998) & d.d_moy.eq(5) & ca.ca_gmt_offset.eq(-5))
            .group_by(|(.., i)| i.i_manufact_id)
            .select(|g| (g.key, g.sum(|((_, _, price, _), ..)| price)))
    };
    by_maker(store_sales(t).select(|(ss, d)| (ss.ss_addr_sk, ss.ss_item_sk, ss.ss_ext_sales_price, d)))
        .union(&by_maker(
            catalog_sales(t).select(|(cs, d)| (cs.cs_bill_addr_sk, cs.cs_item_sk, cs.cs_ext_sales_price, d)),
        ))
        .union(&by_maker(web_sales(t).select(|(ws, d)| (ws.ws_bill_addr_sk, ws.ws_item_sk, ws.ws_ext_sales_price, d))))
        .group_by(|(maker, _)| maker)
        .select(|g| (g.key, g.sum(|(_, total)| total)))
        .sort_by(|(maker, total)| (total, maker))
        .first(100)
}

pub fn q38(t: &Tables) -> DataSet<impl Record + use<>> {
    let buyers = |sales: DataSet<(Key, Day)>| {
        sales
            .join(&t.customer)
            .on(|(buyer, _), c| buyer.eq(c.c_customer_sk))
            .filter_by(|((_, d), _)| in_year_from(d, 1200))
            .select(|((_, d), c)| (c.c_last_name, c.c_first_name, d.d_date))
            .distinct()
    };
    buyers(store_sales(t).select(|(ss, d)| (ss.ss_customer_sk, d)))
        .intersect(&buyers(catalog_sales(t).select(|(cs, d)| (cs.cs_bill_customer_sk, d))))
        .intersect(&buyers(web_sales(t).select(|(ws, d)| (ws.ws_bill_customer_sk, d))))
        .summarize(|all| all.count())
}

pub fn q74(t: &Tables) -> DataSet<impl Record + use<>> {
    let by_year = |channel: &str, sales: DataSet<(Key, Price, Day)>| {
        t.customer
.join(&sales).on(|c, (buyer, ..)| c.c_customer_sk.eq(buyer))
        .filter_by(|(_, (.., d))| d.d_year.is_in([2001, 2002]))
        .group_by(|(c, (.., d))| ((c.c_customer_id, c.c_first_name, c.c_last_name), d.d_year))
        .select(|g| cols! { who: g.key.0, year: g.key.1, total: g.sum(|(_, (_, paid, _))| paid), channel: lit(channel) })
    };
    let yearly = by_year("s", store_sales(t).select(|(ss, d)| (ss.ss_customer_sk, ss.ss_net_paid, d)))
        .union(&by_year("w", web_sales(t).select(|(ws, d)| (ws.ws_bill_customer_sk, ws.ws_net_paid, d))));
    yearly
        .join(&yearly)
        .on(|s1, s2| s1.who.0.eq(s2.who.0))
        .join(&yearly)
        .on(|(s1, _), w1| s1.who.0.eq(w1.who.0))
        .flat()
        .join(&yearly)
        .on(|(s1, ..), w2| s1.who.0.eq(w2.who.0))
        .flat()
        .filter_by(|(s1, s2, w1, w2)| s1.channel.eq("s") & s2.channel.eq("s") & w1.channel.eq("w") & w2.channel.eq("w"))
        .filter_by(|(s1, s2, w1, w2)| s1.year.eq(2001) & s2.year.eq(2002) & w1.year.eq(2001) & w2.year.eq(2002))
        .filter_by(|(s1, s2, w1, w2)| s1.total.gt(0) & w1.total.gt(0) & (w2.total * s1.total).gt(s2.total * w1.total))
        .select(|(_, s2, ..)| s2.who)
        .sort_by(|(id, ..)| id)
        .first(100)
}

pub fn q76(t: &Tables) -> DataSet<impl Record + use<>> {
    let lacking = |channel: &str, sales: DataSet<(Key, i32, Price, Day)>| {
        sales
            .join(&t.item)
            .on(|(_, item, ..), i| item.eq(i.i_item_sk))
            .filter_by(|((key, ..), _)| key.is_none())
            .select(|((_, _, price, d), i)| ((lit(channel), d.d_year, d.d_qoy, i.i_category), price))
    };
    let shop = store_sales(t).select(|(ss, d)| (ss.ss_store_sk, ss.ss_item_sk, ss.ss_ext_sales_price, d));
    let web = web_sales(t).select(|(ws, d)| (ws.ws_ship_customer_sk, ws.ws_item_sk, ws.ws_ext_sales_price, d));
    let mail = catalog_sales(t).select(|(cs, d)| (cs.cs_ship_addr_sk, cs.cs_item_sk, cs.cs_ext_sales_price, d));
    lacking("store", shop)
        .union(&lacking("web", web))
        .union(&lacking("catalog", mail))
        .group_by(|(key, _)| key)
        .select(|g| (g.key, g.count(), g.sum(|(_, price)| price)))
        .sort_by(|(key, ..)| key)
        .first(100)
}

pub fn q97(t: &Tables) -> DataSet<impl Record + use<>> {
    let bought = |sales: DataSet<((Key, i32), Day)>| {
        sales.filter_by(|(_, d)| in_year_from(d, 1200)).select(|(pair, _)| pair).distinct()
    };
    let shop = bought(store_sales(t).select(|(ss, d)| ((ss.ss_customer_sk, ss.ss_item_sk), d)));
    let mail = bought(catalog_sales(t).select(|(cs, d)| ((cs.cs_bill_customer_sk, cs.cs_item_sk), d)));
    shop.full_outer_join(&mail).where_(|pair| pair).equal_to(|pair| pair).summarize(|all| {
        let with = |in_shop: bool, by_mail: bool| {
            all.filter(|(shop, mail)| shop.0.is_some().eq(in_shop) & mail.0.is_some().eq(by_mail)).count()
        };
        (with(true, false), with(false, true), with(true, true))
    })
}
