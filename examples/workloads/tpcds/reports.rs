//! Subtotals and windows.

use arrowset::prelude::*;

use super::shared::{in_year_from, store_sales, web_sales};
use super::tables::{Day, Tables};

pub fn q22(t: &Tables) -> DataSet<impl Record + use<>> {
    t.inventory
        .join(&t.date_dim)
        .on(|inv, d| inv.inv_date_sk.eq(d.d_date_sk))
        .join(&t.item)
        .on(|(inv, _), i| inv.inv_item_sk.eq(i.i_item_sk))
        .flat()
        .filter_by(|(_, d, _)| in_year_from(d, 1200))
        .group_by(|(.., i)| (i.i_product_name, i.i_brand, i.i_class, i.i_category))
        .rollup()
        .select(|g| (g.key, g.mean(|(inv, ..)| inv.inv_quantity_on_hand)))
        .sort_by(|(key, held)| (held, key))
        .first(100)
}

pub fn q47(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.item)
        .on(|(ss, _), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .join(&t.store)
        .on(|(ss, ..), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .filter_by(|(_, d, ..)| {
            d.d_year.eq(1999) | d.d_year.eq(1998) & d.d_moy.eq(12) | d.d_year.eq(2000) & d.d_moy.eq(1)
        })
        .group_by(|(_, d, i, s)| ((i.i_category, i.i_brand, s.s_store_name), d.d_year, d.d_moy))
        .select(|g| cols! { key: g.key.0, year: g.key.1, month: g.key.2, total: g.sum(|(ss, ..)| ss.ss_sales_price) })
        .group_by(|m| (m.key, m.year))
        .window(|m, w| (m, w.mean(m.total)))
        .group_by(|(m, _)| m.key)
        .sort_group(|(m, _)| (m.year, m.month))
        .window(|(m, mean), w| (m, mean, w.lag(m.total, 1), w.lead(m.total, 1)))
        .filter_by(|(m, mean, ..)| m.year.eq(1999) & (m.total - mean).abs().gt(0.1 * mean))
        .sort_by(|(m, mean, ..)| (m.total - mean, m.key, m.month))
        .first(100)
        .select(|(m, mean, earlier, later)| (m.key, m.month, mean, m.total, earlier, later))
}

pub fn q51(t: &Tables) -> DataSet<impl Record + use<>> {
    let so_far = |sales: DataSet<(i32, Day, Option<Decimal<2>>)>| {
        sales
            .filter_by(|(_, d, _)| in_year_from(d, 1200))
            .group_by(|(item, d, _)| (item, d.d_date))
            .select(|g| (g.key, g.sum(|(.., price)| price)))
            .group_by(|((item, _), _)| item)
            .sort_group(|((_, day), _)| day)
            .window(|((item, day), total), w| (item, day, w.rows(..=0).sum(total)))
    };
    let web = so_far(web_sales(t).select(|(ws, d)| (ws.ws_item_sk, d, ws.ws_sales_price)));
    let shop = so_far(store_sales(t).select(|(ss, d)| (ss.ss_item_sk, d, ss.ss_sales_price)));
    web.full_outer_join(&shop)
        .where_(|(item, day, _)| (item, day))
        .equal_to(|(item, day, _)| (item, day))
        .select(|(web, shop)| cols! { item: web.0.or(shop.0), day: web.1.or(shop.1), on_web: web.2, in_shop: shop.2 })
        .group_by(|both| both.item)
        .sort_group(|both| both.day)
        .window(|both, w| ((both.item, both.day), w.running_max(both.on_web), w.running_max(both.in_shop)))
        .filter_by(|(_, on_web, in_shop)| on_web.gt(in_shop))
        .sort_by(|(key, ..)| key)
        .first(100)
}

pub fn q67(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.store)
        .on(|(ss, _), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .join(&t.item)
        .on(|(ss, ..), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .filter_by(|(_, d, ..)| in_year_from(d, 1200))
        .group_by(|(_, d, s, i)| {
            (i.i_category, i.i_class, i.i_brand, i.i_product_name, d.d_year, d.d_qoy, d.d_moy, s.s_store_id)
        })
        .rollup()
        .select(|g| (g.key, g.sum(|(ss, ..)| (ss.ss_sales_price * ss.ss_quantity).unwrap_or(0))))
        .group_by(|(key, _)| key.0)
        .sort_group(|(_, total)| total.desc())
        .window(|row, w| (row, w.rank()))
        .filter_by(|(_, place)| place.le(100))
        .sort_by(|(row, _)| row)
        .first(100)
}

pub fn q98(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.item)
        .on(|(ss, _), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .filter_by(|(.., i)| i.i_category.is_in(["Sports", "Books", "Home"]))
        .filter_by(|(_, d, _)| d.d_date.between(date!(1999 - 02 - 22), date!(1999 - 03 - 24)))
        .group_by(|(.., i)| (i.i_category, i.i_class, i.i_item_id, i.i_item_desc, i.i_current_price))
        .select(|g| (g.key, g.sum(|(ss, ..)| ss.ss_ext_sales_price)))
        .group_by(|(key, _)| key.1)
        .window(|(key, revenue), w| (key, revenue, revenue * 100.0 / w.sum(revenue)))
        .sort_by(|(key, ..)| key)
}
