-- Queries of TPC-DS that differ in shape, under its numbers. Orders have further keys so that there is one right answer.

-- q1
with returned as (
  select sr_customer_sk as buyer, sr_store_sk as shop, sum(sr_return_amt) as total
  from store_returns join date_dim on sr_returned_date_sk = d_date_sk where d_year = 2000 group by 1, 2),
usual as (select shop as usual_shop, avg(total) * 1.2 as threshold from returned group by 1)
select c_customer_id
from returned join usual on shop = usual_shop join store on shop = s_store_sk join customer on buyer = c_customer_sk
where total > threshold and s_state = 'TN' order by 1 limit 100;

-- q3
select d_year, i_brand_id, i_brand, sum(ss_ext_sales_price) as total
from store_sales join date_dim on ss_sold_date_sk = d_date_sk join item on ss_item_sk = i_item_sk
where i_manufact_id = 128 and d_moy = 11 group by 1, 2, 3 order by 1, total desc, 2, 3 limit 100;

-- q6
with usual as (select i_category as category, avg(i_current_price) as price from item group by 1)
select ca_state, count(*) as n
from store_sales join date_dim on ss_sold_date_sk = d_date_sk join item on ss_item_sk = i_item_sk
  join usual on i_category = category join customer on ss_customer_sk = c_customer_sk
  join customer_address on c_current_addr_sk = ca_address_sk
where d_month_seq in (select d_month_seq from date_dim where d_year = 2001 and d_moy = 1)
  and i_current_price > 1.2 * price
group by 1 having count(*) >= 10 order by n, 1 limit 100;

-- q7
select i_item_id, avg(ss_quantity) as a, avg(ss_list_price) as b, avg(ss_coupon_amt) as c, avg(ss_sales_price) as d
from store_sales join customer_demographics on ss_cdemo_sk = cd_demo_sk join date_dim on ss_sold_date_sk = d_date_sk
  join item on ss_item_sk = i_item_sk join promotion on ss_promo_sk = p_promo_sk
where cd_gender = 'M' and cd_marital_status = 'S' and cd_education_status = 'College'
  and (p_channel_email = 'N' or p_channel_event = 'N') and d_year = 2000
group by 1 order by 1 limit 100;

-- q10
select cd_gender, cd_marital_status, cd_education_status, cd_purchase_estimate, cd_credit_rating, cd_dep_count,
  count(*) as n
from customer join customer_address on c_current_addr_sk = ca_address_sk
  join customer_demographics on c_current_cdemo_sk = cd_demo_sk
where ca_county in ('Rush County', 'Toole County', 'Jefferson County', 'Dona Ana County', 'La Porte County')
  and c_customer_sk in (
    select ss_customer_sk from store_sales join date_dim on ss_sold_date_sk = d_date_sk
    where d_year = 2002 and d_moy between 1 and 4)
  and c_customer_sk in (
    select ws_bill_customer_sk as buyer from web_sales join date_dim on ws_sold_date_sk = d_date_sk
    where d_year = 2002 and d_moy between 1 and 4
    union all
    select cs_ship_customer_sk as buyer from catalog_sales join date_dim on cs_sold_date_sk = d_date_sk
    where d_year = 2002 and d_moy between 1 and 4)
group by 1, 2, 3, 4, 5, 6 order by 1, 2, 3, 4, 5, 6 limit 100;

-- q13
select avg(ss_quantity) as a, avg(ss_ext_sales_price) as b, sum(ss_ext_wholesale_cost) as c
from store_sales join store on ss_store_sk = s_store_sk join customer_demographics on ss_cdemo_sk = cd_demo_sk
  join household_demographics on ss_hdemo_sk = hd_demo_sk join customer_address on ss_addr_sk = ca_address_sk
  join date_dim on ss_sold_date_sk = d_date_sk
where d_year = 2001 and ca_country = 'United States'
  and (cd_marital_status = 'M' and cd_education_status = 'Advanced Degree' and ss_sales_price between 100 and 150
      and hd_dep_count = 3
    or cd_marital_status = 'S' and cd_education_status = 'College' and ss_sales_price between 50 and 100
      and hd_dep_count = 1
    or cd_marital_status = 'W' and cd_education_status = '2 yr Degree' and ss_sales_price between 150 and 200
      and hd_dep_count = 1)
  and (ca_state in ('TX', 'OH') and ss_net_profit between 100 and 200
    or ca_state in ('OR', 'NM', 'KY') and ss_net_profit between 150 and 300
    or ca_state in ('VA', 'TX', 'MS') and ss_net_profit between 50 and 250);

-- q15
select ca_zip, sum(cs_sales_price) as total
from catalog_sales join customer on cs_bill_customer_sk = c_customer_sk
  join customer_address on c_current_addr_sk = ca_address_sk join date_dim on cs_sold_date_sk = d_date_sk
where (substr(ca_zip, 1, 5) in ('85669', '86197', '88274', '83405', '86475') or ca_state in ('CA', 'WA', 'GA')
    or cs_sales_price > 500)
  and d_qoy = 2 and d_year = 2001
group by 1 order by 1 limit 100;

-- q16
select count(distinct cs_order_number) as orders, sum(cs_ext_ship_cost) as cost, sum(cs_net_profit) as profit
from catalog_sales a join date_dim on cs_ship_date_sk = d_date_sk
  join customer_address on cs_ship_addr_sk = ca_address_sk join call_center on cs_call_center_sk = cc_call_center_sk
where d_date between date '2002-02-01' and date '2002-04-02' and ca_state = 'GA' and cc_county = 'Williamson County'
  and exists (
    select * from catalog_sales b where a.cs_order_number = b.cs_order_number and a.cs_warehouse_sk <> b.cs_warehouse_sk)
  and not exists (select * from catalog_returns where a.cs_order_number = cr_order_number);

-- q19
select i_brand_id, i_brand, i_manufact_id, i_manufact, sum(ss_ext_sales_price) as total
from store_sales join date_dim on ss_sold_date_sk = d_date_sk join item on ss_item_sk = i_item_sk
  join customer on ss_customer_sk = c_customer_sk join customer_address on c_current_addr_sk = ca_address_sk
  join store on ss_store_sk = s_store_sk
where i_manager_id = 8 and d_moy = 11 and d_year = 1998 and substr(ca_zip, 1, 5) <> substr(s_zip, 1, 5)
group by 1, 2, 3, 4 order by total desc, 1, 2, 3, 4 limit 100;

-- q22
select i_product_name, i_brand, i_class, i_category, avg(inv_quantity_on_hand) as held
from inventory join date_dim on inv_date_sk = d_date_sk join item on inv_item_sk = i_item_sk
where d_month_seq between 1200 and 1211
group by rollup (i_product_name, i_brand, i_class, i_category) order by held, 1, 2, 3, 4 limit 100;

-- q25
select i_item_id, i_item_desc, s_store_id, s_store_name, sum(ss_net_profit) as a, sum(sr_net_loss) as b,
  sum(cs_net_profit) as c
from store_sales
  join store_returns
    on ss_customer_sk = sr_customer_sk and ss_item_sk = sr_item_sk and ss_ticket_number = sr_ticket_number
  join catalog_sales on sr_customer_sk = cs_bill_customer_sk and sr_item_sk = cs_item_sk
  join date_dim d1 on ss_sold_date_sk = d1.d_date_sk join date_dim d2 on sr_returned_date_sk = d2.d_date_sk
  join date_dim d3 on cs_sold_date_sk = d3.d_date_sk join store on ss_store_sk = s_store_sk
  join item on ss_item_sk = i_item_sk
where d1.d_moy = 4 and d1.d_year = 2001 and d2.d_moy between 4 and 10 and d2.d_year = 2001
  and d3.d_moy between 4 and 10 and d3.d_year = 2001
group by 1, 2, 3, 4 order by 1, 2, 3, 4 limit 100;

-- q28
select * from
  (select avg(ss_list_price) as a1, count(ss_list_price) as c1, count(distinct ss_list_price) as d1 from store_sales
    where ss_quantity between 0 and 5 and (ss_list_price between 8 and 18 or ss_coupon_amt between 459 and 1459
      or ss_wholesale_cost between 57 and 77)) b1
  cross join
  (select avg(ss_list_price) as a2, count(ss_list_price) as c2, count(distinct ss_list_price) as d2 from store_sales
    where ss_quantity between 6 and 10 and (ss_list_price between 90 and 100 or ss_coupon_amt between 2323 and 3323
      or ss_wholesale_cost between 31 and 51)) b2
  cross join
  (select avg(ss_list_price) as a3, count(ss_list_price) as c3, count(distinct ss_list_price) as d3 from store_sales
    where ss_quantity between 11 and 15 and (ss_list_price between 142 and 152 or ss_coupon_amt between 12214 and 13214
      or ss_wholesale_cost between 79 and 99)) b3;

-- q32
with recent as (
  select cs_item_sk, cs_ext_discount_amt from catalog_sales join date_dim on cs_sold_date_sk = d_date_sk
  where d_date between date '2000-01-27' and date '2000-04-26'),
usual as (select cs_item_sk as usual_item, 1.3 * avg(cs_ext_discount_amt) as threshold from recent group by 1)
select sum(cs_ext_discount_amt) from recent join item on cs_item_sk = i_item_sk join usual on i_item_sk = usual_item
where i_manufact_id = 977 and cs_ext_discount_amt > threshold;

-- q33
with makers as (select i_manufact_id from item where i_category = 'Electronics')
select i_manufact_id, sum(total) as total from (
  select i_manufact_id, sum(ss_ext_sales_price) as total
  from store_sales join date_dim on ss_sold_date_sk = d_date_sk join customer_address on ss_addr_sk = ca_address_sk
    join item on ss_item_sk = i_item_sk
  where i_manufact_id in (select * from makers) and d_year = 1998 and d_moy = 5 and ca_gmt_offset = -5 group by 1
  union all
  select i_manufact_id, sum(cs_ext_sales_price) as total
  from catalog_sales join date_dim on cs_sold_date_sk = d_date_sk
    join customer_address on cs_bill_addr_sk = ca_address_sk join item on cs_item_sk = i_item_sk
  where i_manufact_id in (select * from makers) and d_year = 1998 and d_moy = 5 and ca_gmt_offset = -5 group by 1
  union all
  select i_manufact_id, sum(ws_ext_sales_price) as total
  from web_sales join date_dim on ws_sold_date_sk = d_date_sk join customer_address on ws_bill_addr_sk = ca_address_sk
    join item on ws_item_sk = i_item_sk
  where i_manufact_id in (select * from makers) and d_year = 1998 and d_moy = 5 and ca_gmt_offset = -5 group by 1) t
group by 1 order by 2, 1 limit 100;

-- q34
select c_last_name, c_first_name, ss_ticket_number, n from (
  select ss_ticket_number, ss_customer_sk, count(*) as n
  from store_sales join date_dim on ss_sold_date_sk = d_date_sk join store on ss_store_sk = s_store_sk
    join household_demographics on ss_hdemo_sk = hd_demo_sk
  where (d_dom between 1 and 3 or d_dom between 25 and 28) and d_year in (1999, 2000, 2001)
    and hd_buy_potential in ('>10000', 'Unknown') and hd_vehicle_count > 0 and hd_dep_count > 1.2 * hd_vehicle_count
    and s_county = 'Williamson County'
  group by 1, 2) t join customer on ss_customer_sk = c_customer_sk
where n between 15 and 20 order by 1, 2, 3;

-- q37
select i_item_id, i_item_desc, i_current_price
from item join inventory on i_item_sk = inv_item_sk join date_dim on inv_date_sk = d_date_sk
  join catalog_sales on i_item_sk = cs_item_sk
where i_current_price between 68 and 98 and d_date between date '2000-02-01' and date '2000-04-01'
  and i_manufact_id in (677, 940, 694, 808) and inv_quantity_on_hand between 100 and 500
group by 1, 2, 3 order by 1, 2, 3 limit 100;

-- q38
select count(*) from (
  select distinct c_last_name, c_first_name, d_date
  from store_sales join date_dim on ss_sold_date_sk = d_date_sk join customer on ss_customer_sk = c_customer_sk
  where d_month_seq between 1200 and 1211
  intersect
  select distinct c_last_name, c_first_name, d_date
  from catalog_sales join date_dim on cs_sold_date_sk = d_date_sk join customer on cs_bill_customer_sk = c_customer_sk
  where d_month_seq between 1200 and 1211
  intersect
  select distinct c_last_name, c_first_name, d_date
  from web_sales join date_dim on ws_sold_date_sk = d_date_sk join customer on ws_bill_customer_sk = c_customer_sk
  where d_month_seq between 1200 and 1211) t;

-- q39
with unsteady as (
  select * from (
    select w_warehouse_sk as w, i_item_sk as i, d_moy as m, stddev_samp(inv_quantity_on_hand) as spread,
      avg(inv_quantity_on_hand) as mean
    from inventory join item on inv_item_sk = i_item_sk join warehouse on inv_warehouse_sk = w_warehouse_sk
      join date_dim on inv_date_sk = d_date_sk
    where d_year = 2001 group by 1, 2, 3) t
  where spread > 1.001 * mean)
select a.w, a.i, a.mean as mean1, a.spread as spread1, b.mean as mean2, b.spread as spread2
from unsteady a join unsteady b on a.i = b.i and a.w = b.w where a.m = 1 and b.m = 2 order by 1, 2;

-- q40
select w_state, i_item_id,
  sum(case when d_date < date '2000-03-11' then cs_sales_price - coalesce(cr_refunded_cash, 0) else 0 end) as earlier,
  sum(case when d_date >= date '2000-03-11' then cs_sales_price - coalesce(cr_refunded_cash, 0) else 0 end) as later
from catalog_sales left join catalog_returns on cs_order_number = cr_order_number and cs_item_sk = cr_item_sk
  join warehouse on cs_warehouse_sk = w_warehouse_sk join item on cs_item_sk = i_item_sk
  join date_dim on cs_sold_date_sk = d_date_sk
where i_current_price between 0.99 and 1.49 and d_date between date '2000-02-10' and date '2000-04-10'
group by 1, 2 order by 1, 2 limit 100;

-- q47
with monthly as (
  select i_category, i_brand, s_store_name, d_year, d_moy, sum(ss_sales_price) as total
  from store_sales join item on ss_item_sk = i_item_sk join date_dim on ss_sold_date_sk = d_date_sk
    join store on ss_store_sk = s_store_sk
  where d_year = 1999 or d_year = 1998 and d_moy = 12 or d_year = 2000 and d_moy = 1 group by 1, 2, 3, 4, 5),
compared as (
  select *, avg(total) over (partition by i_category, i_brand, s_store_name, d_year) as mean,
    lag(total) over (partition by i_category, i_brand, s_store_name order by d_year, d_moy) as earlier,
    lead(total) over (partition by i_category, i_brand, s_store_name order by d_year, d_moy) as later
  from monthly)
select i_category, i_brand, s_store_name, d_moy, mean, total, earlier, later from compared
where d_year = 1999 and abs(total - mean) > 0.1 * mean order by total - mean, 1, 2, 3, 4 limit 100;

-- q50
select s_store_name, s_city, s_zip,
  sum(case when sr_returned_date_sk - ss_sold_date_sk <= 30 then 1 else 0 end) as soon,
  sum(case when sr_returned_date_sk - ss_sold_date_sk between 31 and 90 then 1 else 0 end) as later,
  sum(case when sr_returned_date_sk - ss_sold_date_sk > 90 then 1 else 0 end) as late
from store_sales
  join store_returns
    on ss_ticket_number = sr_ticket_number and ss_item_sk = sr_item_sk and ss_customer_sk = sr_customer_sk
  join store on ss_store_sk = s_store_sk join date_dim d1 on ss_sold_date_sk = d1.d_date_sk
  join date_dim d2 on sr_returned_date_sk = d2.d_date_sk
where d2.d_year = 2001 and d2.d_moy = 8 group by 1, 2, 3 order by 1, 2, 3 limit 100;

-- q51
with web as (
  select i, d, sum(total) over (partition by i order by d rows unbounded preceding) as so_far from (
    select ws_item_sk as i, d_date as d, sum(ws_sales_price) as total
    from web_sales join date_dim on ws_sold_date_sk = d_date_sk where d_month_seq between 1200 and 1211 group by 1, 2) t),
shop as (
  select i, d, sum(total) over (partition by i order by d rows unbounded preceding) as so_far from (
    select ss_item_sk as i, d_date as d, sum(ss_sales_price) as total
    from store_sales join date_dim on ss_sold_date_sk = d_date_sk where d_month_seq between 1200 and 1211
    group by 1, 2) t),
joined as (
  select coalesce(web.i, shop.i) as i, coalesce(web.d, shop.d) as d, web.so_far as on_web, shop.so_far as in_shop
  from web full join shop on web.i = shop.i and web.d = shop.d)
select * from (
  select i, d, max(on_web) over (partition by i order by d rows unbounded preceding) as web_most,
    max(in_shop) over (partition by i order by d rows unbounded preceding) as shop_most
  from joined) t
where web_most > shop_most order by 1, 2 limit 100;

-- q59
with weekly as (
  select d_week_seq as week, ss_store_sk as shop,
    sum(case when d_day_name = 'Sunday' then ss_sales_price end) as sunday,
    sum(case when d_day_name = 'Monday' then ss_sales_price end) as monday,
    sum(case when d_day_name = 'Wednesday' then ss_sales_price end) as wednesday,
    sum(case when d_day_name = 'Friday' then ss_sales_price end) as friday
  from store_sales join date_dim on ss_sold_date_sk = d_date_sk group by 1, 2),
dated as (
  select s_store_id, week, d_month_seq, sunday, monday, wednesday, friday
  from weekly join store on shop = s_store_sk join date_dim on week = d_week_seq)
select a.s_store_id, a.week, a.sunday - b.sunday as sunday, a.monday - b.monday as monday,
  a.wednesday - b.wednesday as wednesday, a.friday - b.friday as friday
from dated a join dated b on a.s_store_id = b.s_store_id and a.week = b.week - 52
where a.d_month_seq between 1212 and 1223 and b.d_month_seq between 1224 and 1235
order by 1, 2, 3, 4, 5, 6 limit 100;

-- q65
with sold as (
  select ss_store_sk as shop, ss_item_sk as i, sum(ss_sales_price) as revenue
  from store_sales join date_dim on ss_sold_date_sk = d_date_sk where d_month_seq between 1176 and 1187 group by 1, 2),
usual as (select shop as usual_shop, avg(revenue) as mean from sold group by 1)
select s_store_name, i_item_desc, revenue, i_current_price, i_brand
from sold join usual on shop = usual_shop join store on shop = s_store_sk join item on i = i_item_sk
where revenue <= 0.1 * mean order by 1, 2, 3, 4, 5 limit 100;

-- q67
select * from (
  select *, rank() over (partition by i_category order by total desc) as place from (
    select i_category, i_class, i_brand, i_product_name, d_year, d_qoy, d_moy, s_store_id,
      sum(coalesce(ss_sales_price * ss_quantity, 0)) as total
    from store_sales join date_dim on ss_sold_date_sk = d_date_sk join store on ss_store_sk = s_store_sk
      join item on ss_item_sk = i_item_sk
    where d_month_seq between 1200 and 1211
    group by rollup (i_category, i_class, i_brand, i_product_name, d_year, d_qoy, d_moy, s_store_id)) a) b
where place <= 100 order by 1, 2, 3, 4, 5, 6, 7, 8, 9 limit 100;

-- q68
select c_last_name, c_first_name, ca_city, bought_in, ss_ticket_number, price, tax from (
  select ss_ticket_number, ss_customer_sk, ss_addr_sk, ca_city as bought_in, sum(ss_ext_sales_price) as price,
    sum(ss_ext_tax) as tax
  from store_sales join date_dim on ss_sold_date_sk = d_date_sk join store on ss_store_sk = s_store_sk
    join household_demographics on ss_hdemo_sk = hd_demo_sk join customer_address on ss_addr_sk = ca_address_sk
  where d_dom between 1 and 2 and (hd_dep_count = 4 or hd_vehicle_count = 3) and d_year in (1999, 2000, 2001)
    and s_city in ('Fairview', 'Midway')
  group by 1, 2, 3, 4) t
  join customer on ss_customer_sk = c_customer_sk join customer_address on c_current_addr_sk = ca_address_sk
where ca_city <> bought_in order by 1, 5 limit 100;

-- q72
select i_item_desc, w_warehouse_name, d1.d_week_seq, count(p_promo_sk) as promoted, count(*) as n
from catalog_sales join date_dim d1 on cs_sold_date_sk = d1.d_date_sk
  join date_dim d3 on cs_ship_date_sk = d3.d_date_sk join customer_demographics on cs_bill_cdemo_sk = cd_demo_sk
  join household_demographics on cs_bill_hdemo_sk = hd_demo_sk join date_dim d2 on d1.d_week_seq = d2.d_week_seq
  join inventory on cs_item_sk = inv_item_sk and d2.d_date_sk = inv_date_sk
  join warehouse on inv_warehouse_sk = w_warehouse_sk join item on cs_item_sk = i_item_sk
  left join promotion on cs_promo_sk = p_promo_sk
  left join catalog_returns on cs_item_sk = cr_item_sk and cs_order_number = cr_order_number
where inv_quantity_on_hand < cs_quantity and d3.d_date > d1.d_date + interval '5 days' and hd_buy_potential = '>10000'
  and d1.d_year = 1999 and cd_marital_status = 'D'
group by 1, 2, 3 order by n desc, 1, 2, 3 limit 100;

-- q74
with yearly as (
  select c_customer_id as id, c_first_name, c_last_name, d_year, sum(ss_net_paid) as total, 's' as channel
  from customer join store_sales on c_customer_sk = ss_customer_sk join date_dim on ss_sold_date_sk = d_date_sk
  where d_year in (2001, 2002) group by 1, 2, 3, 4
  union all
  select c_customer_id as id, c_first_name, c_last_name, d_year, sum(ws_net_paid) as total, 'w' as channel
  from customer join web_sales on c_customer_sk = ws_bill_customer_sk join date_dim on ws_sold_date_sk = d_date_sk
  where d_year in (2001, 2002) group by 1, 2, 3, 4)
select s2.id, s2.c_first_name, s2.c_last_name
from yearly s1 join yearly s2 on s1.id = s2.id join yearly w1 on s1.id = w1.id join yearly w2 on s1.id = w2.id
where s1.channel = 's' and s2.channel = 's' and w1.channel = 'w' and w2.channel = 'w'
  and s1.d_year = 2001 and s2.d_year = 2002 and w1.d_year = 2001 and w2.d_year = 2002
  and s1.total > 0 and w1.total > 0 and w2.total * s1.total > s2.total * w1.total
order by 1 limit 100;

-- q76
select channel, d_year, d_qoy, i_category, count(*) as n, sum(price) as total from (
  select 'store' as channel, d_year, d_qoy, i_category, ss_ext_sales_price as price
  from store_sales join item on ss_item_sk = i_item_sk join date_dim on ss_sold_date_sk = d_date_sk
  where ss_store_sk is null
  union all
  select 'web' as channel, d_year, d_qoy, i_category, ws_ext_sales_price as price
  from web_sales join item on ws_item_sk = i_item_sk join date_dim on ws_sold_date_sk = d_date_sk
  where ws_ship_customer_sk is null
  union all
  select 'catalog' as channel, d_year, d_qoy, i_category, cs_ext_sales_price as price
  from catalog_sales join item on cs_item_sk = i_item_sk join date_dim on cs_sold_date_sk = d_date_sk
  where cs_ship_addr_sk is null) t
group by 1, 2, 3, 4 order by 1, 2, 3, 4 limit 100;

-- q78
with shop as (
  select d_year as y, ss_item_sk as i, ss_customer_sk as c, sum(ss_quantity) as units, sum(ss_sales_price) as price
  from store_sales left join store_returns on ss_ticket_number = sr_ticket_number and ss_item_sk = sr_item_sk
    join date_dim on ss_sold_date_sk = d_date_sk
  where sr_ticket_number is null group by 1, 2, 3),
mail as (
  select d_year as y, cs_item_sk as i, cs_bill_customer_sk as c, sum(cs_quantity) as units, sum(cs_sales_price) as price
  from catalog_sales left join catalog_returns on cs_order_number = cr_order_number and cs_item_sk = cr_item_sk
    join date_dim on cs_sold_date_sk = d_date_sk
  where cr_order_number is null group by 1, 2, 3)
select shop.i, shop.c, shop.units, shop.price, mail.units as mail_units, mail.price as mail_price
from shop left join mail on shop.y = mail.y and shop.i = mail.i and shop.c = mail.c
where coalesce(mail.units, 0) > 0 and shop.y = 2000 order by 1, 2 limit 100;

-- q88
with visits as (
  select t_hour, t_minute
  from store_sales join household_demographics on ss_hdemo_sk = hd_demo_sk
    join time_dim on ss_sold_time_sk = t_time_sk join store on ss_store_sk = s_store_sk
  where hd_dep_count in (0, 2, 4) and hd_vehicle_count <= hd_dep_count + 2 and s_store_name = 'ese')
select * from (select count(*) as a from visits where t_hour = 8 and t_minute >= 30) a
  cross join (select count(*) as b from visits where t_hour = 9 and t_minute < 30) b
  cross join (select count(*) as c from visits where t_hour = 9 and t_minute >= 30) c
  cross join (select count(*) as d from visits where t_hour = 10 and t_minute < 30) d;

-- q93
select ss_customer_sk, sum((ss_quantity - coalesce(sr_return_quantity, 0)) * ss_sales_price) as total
from store_sales left join store_returns on ss_item_sk = sr_item_sk and ss_ticket_number = sr_ticket_number
  join reason on sr_reason_sk = r_reason_sk
where r_reason_desc = 'reason 28' group by 1 order by total, 1 limit 100;

-- q95
with split as (
  select a.ws_order_number as split_order from web_sales a join web_sales b on a.ws_order_number = b.ws_order_number
  where a.ws_warehouse_sk <> b.ws_warehouse_sk)
select count(distinct ws_order_number) as orders, sum(ws_ext_ship_cost) as cost, sum(ws_net_profit) as profit
from web_sales join date_dim on ws_ship_date_sk = d_date_sk join customer_address on ws_ship_addr_sk = ca_address_sk
  join web_site on ws_web_site_sk = web_site_sk
where d_date between date '1999-02-01' and date '1999-04-02' and ca_state = 'IL' and web_company_name = 'pri'
  and ws_order_number in (select split_order from split)
  and ws_order_number in (select wr_order_number from web_returns join split on wr_order_number = split_order);

-- q97
with shop as (
  select distinct ss_customer_sk as c1, ss_item_sk as i1 from store_sales join date_dim on ss_sold_date_sk = d_date_sk
  where d_month_seq between 1200 and 1211),
mail as (
  select distinct cs_bill_customer_sk as c2, cs_item_sk as i2
  from catalog_sales join date_dim on cs_sold_date_sk = d_date_sk where d_month_seq between 1200 and 1211)
select sum(case when c1 is not null and c2 is null then 1 else 0 end) as shop_only,
  sum(case when c1 is null and c2 is not null then 1 else 0 end) as mail_only,
  sum(case when c1 is not null and c2 is not null then 1 else 0 end) as in_both
from shop full join mail on c1 = c2 and i1 = i2;

-- q98
select *, cast(revenue as double) * 100 / sum(revenue) over (partition by i_class) as share from (
  select i_category, i_class, i_item_id, i_item_desc, i_current_price, sum(ss_ext_sales_price) as revenue
  from store_sales join item on ss_item_sk = i_item_sk join date_dim on ss_sold_date_sk = d_date_sk
  where i_category in ('Sports', 'Books', 'Home') and d_date between date '1999-02-22' and date '1999-03-24'
  group by 1, 2, 3, 4, 5) t
order by 1, 2, 3, 4, 5;
