-- An analyst's everyday work, on tables in memory. Polars and DataFusion have their own forms in analysis.py.
-- trades: id, symbol (1,000 strings), time (distinct instants over a year, in order), price, size.
-- quotes: symbol, time, bid. bands: band, low, high (rows/100 ranges of prices, which overlap).
-- baskets: id, items (up to 8 ints). events is as in group.sql.

-- rolling
select id,
    avg(price) over (partition by symbol order by time rows between 99 preceding and current row) as mean,
    max(price) over (partition by symbol order by time range between interval '24 hours' preceding and current row) as high
from trades;

-- as_of
select id, bid from trades t asof left join quotes q on t.symbol = q.symbol and t.time >= q.time;

-- band_join
select band, count(*) as trades, sum(size) as size from trades join bands on price >= low and price <= high group by band;

-- pivot
pivot events on v2 in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) using sum(v3) group by id6;

-- rollup
select id1, id2, id4, count(*) as events, sum(v3) as v3 from events group by rollup (id1, id2, id4);

-- zones
select timezone('America/New_York', date_trunc('day', timezone('America/New_York', time))) as day,
    extract(hour from timezone('Europe/Berlin', time))::int as hour, count(*) as trades, sum(size) as size
from trades group by 1, 2;

-- lists
select id, list_contains(items, 7) as has_seven, coalesce(list_sum(items), 0)::bigint as total,
    list_sort(items)[1:3] as lowest, list_transform(list_filter(items, lambda x: x > 500), lambda x: x * 2) as doubled
from baskets;
