-- sales
select n::int as id, nullif(['north', 'south', 'the far and windy west', ''][1 + (hash(n, 1) % 4)::int], '') as shop,
    nullif(2021 + hash(n, 2) % 4, 2024)::int as year, hash(n, 3) % 2 = 0 as online,
    case when hash(n, 4) % 5 > 0 and year is distinct from 2022 then (hash(n, 5) % 7)::bigint end as units,
    ((hash(n, 6) % 400) / 4)::double as price
from range(60) t(n) where shop is distinct from 'south' or year is distinct from 2023;

-- rollup
select shop, year, grouping(shop) = 1, grouping(year) = 1, count(*), sum(units)::bigint, round(avg(units), 6), min(price)
from sales group by rollup (shop, year);

-- cube
select shop, year, online, count(*), count(distinct units), median(price), first(id order by id)
from sales group by cube (shop, year, online);

-- sets
select shop, year, online, max(price), sum(units)::bigint
from sales group by grouping sets ((shop, online), (year), (year), ());

-- rollup_of_nothing
select shop, count(*), min(price) from sales where id < 0 group by rollup (shop);

-- pivot
pivot (select shop, year, units, id from sales) on year in (2021, 2023, 1999)
using sum(units)::bigint as units, count(id) as sales group by shop;

-- unpivot
select id, name, value
from (select id, units::double as units, price from sales) unpivot include nulls (value for name in (units, price))
order by id, name desc;

-- statistics
select shop, year, round(covar_samp(units, price), 6) + 0, round(corr(units, price), 6) + 0,
    string_agg(shop, '+' order by id) filter (online), count(distinct units)
from sales group by shop, year;

-- modes
select shop, year, (
    select units from sales s where s.shop is not distinct from g.shop and s.year is not distinct from g.year and units is not null
    group by units order by count(*) desc, units limit 1)
from sales g group by shop, year;

-- described
select count(units), count(*) - count(units), count(distinct units), min(units)::text, max(units)::text, round(avg(units), 6),
    quantile_cont(units, 0.25), median(units), quantile_cont(units, 0.75) from sales
union all
select count(price), 0, count(distinct price), min(price)::text, max(price)::text, round(avg(price), 6),
    quantile_cont(price, 0.25), median(price), quantile_cont(price, 0.75) from sales;
