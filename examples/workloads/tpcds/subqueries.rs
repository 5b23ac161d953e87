//! Groupings whose results are joined again.

use arrowset::prelude::*;

use super::shared::{catalog_sales, in_year_from, store_sales};
use super::tables::Tables;

pub fn q1(t: &Tables) -> DataSet<impl Record + use<>> {
    let returned = t
        .store_returns
        .join(&t.date_dim)
        .on(|sr, d| sr.sr_returned_date_sk.eq(d.d_date_sk))
        .filter_by(|(_, d)| d.d_year.eq(2000))
        .group_by(|(sr, _)| (sr.sr_customer_sk, sr.sr_store_sk))
        .select(|g| cols! { buyer: g.key.0, shop: g.key.1, total: g.sum(|(sr, _)| sr.sr_return_amt) });
    let usual = returned.group_by(|r| r.shop).select(|g| (g.key, g.mean(|r| r.total) * 1.2));
    returned
        .join(&usual)
        .on(|r, (shop, _)| r.shop.eq(shop))
        .join(&t.store)
        .on(|(r, _), s| r.shop.eq(s.s_store_sk))
        .flat()
        .join(&t.customer)
        .on(|(r, ..), c| r.buyer.eq(c.c_customer_sk))
        .flat()
        .filter_by(|(r, (_, threshold), s, _)| r.total.gt(threshold) & s.s_state.eq("TN"))
        .select(|(.., c)| c.c_customer_id)
        .sort_by(|id| id)
        .first(100)
}

pub fn q6(t: &Tables) -> DataSet<impl Record + use<>> {
    let usual = t.item.group_by(|i| i.i_category).select(|g| (g.key, g.mean(|i| i.i_current_price)));
    let january = t.date_dim.filter_by(|d| d.d_year.eq(2001) & d.d_moy.eq(1));
    store_sales(t)
        .join(&t.item)
        .on(|(ss, _), i| ss.ss_item_sk.eq(i.i_item_sk))
        .flat()
        .join(&usual)
        .on(|(.., i), (category, _)| i.i_category.eq(category))
        .flat()
        .join(&t.customer)
        .on(|(ss, ..), c| ss.ss_customer_sk.eq(c.c_customer_sk))
        .flat()
        .join(&t.customer_address)
        .on(|(.., c), ca| c.c_current_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .semi_join(&january)
        .on(|(_, d, ..), wanted| d.d_month_seq.eq(wanted.d_month_seq))
        .filter_by(|(_, _, i, (_, price), ..)| i.i_current_price.gt(1.2 * price))
        .group_by(|(.., ca)| ca.ca_state)
        .count()
        .filter_by(|(_, count)| count.ge(10))
        .sort_by(|(state, count)| (count, state))
        .first(100)
}

pub fn q28(t: &Tables) -> DataSet<impl Record + use<>> {
    let bucket = |quantities: [i32; 2], price: i32, coupon: i32, cost: i32| {
        t.store_sales
            .filter_by(|ss| ss.ss_quantity.between(quantities[0], quantities[1]))
            .filter_by(|ss| {
                ss.ss_list_price.between(price, price + 10)
                    | ss.ss_coupon_amt.between(coupon, coupon + 1000)
                    | ss.ss_wholesale_cost.between(cost, cost + 20)
            })
            .select(|ss| ss.ss_list_price)
            .summarize(|all| (all.mean(|p| p), all.filter(|p| p.is_some()).count(), all.count_distinct(|p| p)))
    };
    bucket([0, 5], 8, 459, 57).cross(&bucket([6, 10], 90, 2323, 31)).cross(&bucket([11, 15], 142, 12214, 79))
}

pub fn q32(t: &Tables) -> DataSet<impl Record + use<>> {
    let recent = catalog_sales(t)
        .filter_by(|(_, d)| d.d_date.between(date!(2000 - 01 - 27), date!(2000 - 04 - 26)))
        .select(|(cs, _)| cols! { item: cs.cs_item_sk, discount: cs.cs_ext_discount_amt });
    let usual = recent.group_by(|r| r.item).select(|g| (g.key, 1.3 * g.mean(|r| r.discount)));
    recent
        .join(&t.item)
        .on(|r, i| r.item.eq(i.i_item_sk))
        .join(&usual)
        .on(|(_, i), (item, _)| i.i_item_sk.eq(item))
        .flat()
        .filter_by(|(r, i, (_, threshold))| i.i_manufact_id.eq(977) & r.discount.gt(threshold))
        .summarize(|all| all.sum(|(r, ..)| r.discount))
}

pub fn q34(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.store)
        .on(|(ss, _), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .join(&t.household_demographics)
        .on(|(ss, ..), hd| ss.ss_hdemo_sk.eq(hd.hd_demo_sk))
        .flat()
        .filter_by(|(_, d, ..)| (d.d_dom.between(1, 3) | d.d_dom.between(25, 28)) & d.d_year.is_in([1999, 2000, 2001]))
        .filter_by(|(.., hd)| hd.hd_buy_potential.is_in([">10000", "Unknown"]) & hd.hd_vehicle_count.gt(0))
        .filter_by(|(.., s, hd)| {
            hd.hd_dep_count.gt(dec!(1.2) * hd.hd_vehicle_count) & s.s_county.eq("Williamson County")
        })
        .group_by(|(ss, ..)| (ss.ss_ticket_number, ss.ss_customer_sk))
        .count()
        .join(&t.customer)
        .on(|((_, buyer), _), c| buyer.eq(c.c_customer_sk))
        .select(|(((ticket, _), count), c)| ((c.c_last_name, c.c_first_name, ticket), count))
        .filter_by(|(_, count)| count.between(15, 20))
        .sort_by(|(key, _)| key)
}

pub fn q39(t: &Tables) -> DataSet<impl Record + use<>> {
    let unsteady = t
        .inventory
        .join(&t.item)
        .on(|inv, i| inv.inv_item_sk.eq(i.i_item_sk))
        .join(&t.warehouse)
        .on(|(inv, _), w| inv.inv_warehouse_sk.eq(w.w_warehouse_sk))
        .flat()
        .join(&t.date_dim)
        .on(|(inv, ..), d| inv.inv_date_sk.eq(d.d_date_sk))
        .flat()
        .filter_by(|(.., d)| d.d_year.eq(2001))
        .group_by(|(_, i, w, d)| ((w.w_warehouse_sk, i.i_item_sk), d.d_moy))
        .select(|g| {
            cols! {
                        key: g.key.0,
                        month: g.key.1,
                        mean: g.mean(|(inv, ..)| inv.inv_quantity_on_hand),
                        spread: g.std_dev(|(inv, ..)| inv.inv_quantity_on_hand),
            }
        })
        .filter_by(|u| u.spread.gt(1.001 * u.mean));
    unsteady
        .join(&unsteady)
        .where_(|a| a.key)
        .equal_to(|b| b.key)
        .filter_by(|(a, b)| a.month.eq(1) & b.month.eq(2))
        .select(|(a, b)| (a.key, a.mean, a.spread, b.mean, b.spread))
        .sort_by(|(key, ..)| key)
}

pub fn q59(t: &Tables) -> DataSet<impl Record + use<>> {
    let weekly = store_sales(t).group_by(|(ss, d)| (d.d_week_seq, ss.ss_store_sk)).select(|g| {
        let on = |day: &str| g.filter(|(_, d)| d.d_day_name.eq(day)).sum(|(ss, _)| ss.ss_sales_price);
        (g.key, (on("Sunday"), on("Monday"), on("Wednesday"), on("Friday")))
    });
    let dated = weekly
        .join(&t.store)
        .on(|((_, shop), _), s| shop.eq(s.s_store_sk))
        .join(&t.date_dim)
        .on(|(((week, _), _), _), d| week.eq(d.d_week_seq))
        .flat()
        .select(|(((week, _), sales), s, d)| cols! { store: s.s_store_id, week: week, day: d, sales: sales });
    dated
        .join(&dated)
        .where_(|a| (a.store, a.week))
        .equal_to(|b| (b.store, b.week - 52))
        .filter_by(|(a, b)| in_year_from(a.day, 1212) & in_year_from(b.day, 1224))
        .select(|(a, b)| {
            let (own, later) = (a.sales, b.sales);
            (a.store, a.week, own.0 - later.0, own.1 - later.1, own.2 - later.2, own.3 - later.3)
        })
        .sort_by(|row| row)
        .first(100)
}

pub fn q65(t: &Tables) -> DataSet<impl Record + use<>> {
    let sold = store_sales(t)
        .filter_by(|(_, d)| in_year_from(d, 1176))
        .group_by(|(ss, _)| (ss.ss_store_sk, ss.ss_item_sk))
        .select(|g| cols! { shop: g.key.0, item: g.key.1, revenue: g.sum(|(ss, _)| ss.ss_sales_price) });
    let usual = sold.group_by(|sold| sold.shop).select(|g| (g.key, g.mean(|sold| sold.revenue)));
    sold.join(&usual)
        .on(|sold, (shop, _)| sold.shop.eq(shop))
        .join(&t.store)
        .on(|(sold, _), s| sold.shop.eq(s.s_store_sk))
        .flat()
        .join(&t.item)
        .on(|(sold, ..), i| sold.item.eq(i.i_item_sk))
        .flat()
        .filter_by(|(sold, (_, mean), ..)| sold.revenue.le(0.1 * mean))
        .select(|(sold, _, s, i)| (s.s_store_name, i.i_item_desc, sold.revenue, i.i_current_price, i.i_brand))
        .sort_by(|row| row)
        .first(100)
}

pub fn q68(t: &Tables) -> DataSet<impl Record + use<>> {
    store_sales(t)
        .join(&t.store)
        .on(|(ss, _), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .join(&t.household_demographics)
        .on(|(ss, ..), hd| ss.ss_hdemo_sk.eq(hd.hd_demo_sk))
        .flat()
        .join(&t.customer_address)
        .on(|(ss, ..), ca| ss.ss_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .filter_by(|(_, d, ..)| d.d_dom.between(1, 2) & d.d_year.is_in([1999, 2000, 2001]))
        .filter_by(|(.., s, hd, _)| {
            (hd.hd_dep_count.eq(4) | hd.hd_vehicle_count.eq(3)) & s.s_city.is_in(["Fairview", "Midway"])
        })
        .group_by(|(ss, .., ca)| (ss.ss_ticket_number, ss.ss_customer_sk, ss.ss_addr_sk, ca.ca_city))
        .select(|g| {
            let sums = (g.sum(|(ss, ..)| ss.ss_ext_sales_price), g.sum(|(ss, ..)| ss.ss_ext_tax));
            cols! { ticket: g.key.0, buyer: g.key.1, city: g.key.3, sums: sums }
        })
        .join(&t.customer)
        .on(|sale, c| sale.buyer.eq(c.c_customer_sk))
        .join(&t.customer_address)
        .on(|(_, c), ca| c.c_current_addr_sk.eq(ca.ca_address_sk))
        .flat()
        .filter_by(|(sale, _, ca)| ca.ca_city.ne(sale.city))
        .select(|(sale, c, ca)| (c.c_last_name, c.c_first_name, ca.ca_city, sale.city, sale.ticket, sale.sums))
        .sort_by(|(name, .., ticket, _)| (name, ticket))
        .first(100)
}

pub fn q88(t: &Tables) -> DataSet<impl Record + use<>> {
    let visits = t
        .store_sales
        .join(&t.household_demographics)
        .on(|ss, hd| ss.ss_hdemo_sk.eq(hd.hd_demo_sk))
        .join(&t.time_dim)
        .on(|(ss, _), time| ss.ss_sold_time_sk.eq(time.t_time_sk))
        .flat()
        .join(&t.store)
        .on(|(ss, ..), s| ss.ss_store_sk.eq(s.s_store_sk))
        .flat()
        .filter_by(|(_, hd, _, s)| {
            hd.hd_dep_count.is_in([0, 2, 4]) & hd.hd_vehicle_count.le(hd.hd_dep_count + 2) & s.s_store_name.eq("ese")
        })
        .select(|(_, _, time, _)| time);
    let early = |hour: i32| visits.filter_by(|t| t.t_hour.eq(hour) & t.t_minute.lt(30)).summarize(|all| all.count());
    let late = |hour: i32| visits.filter_by(|t| t.t_hour.eq(hour) & t.t_minute.ge(30)).summarize(|all| all.count());
    late(8).cross(&early(9)).cross(&late(9)).cross(&early(10))
}
