-- trades
select i::int as id, case when i % 9 > 0 then 's' || i % 4 end as symbol,
    case when i % 7 > 0 then timestamp '2024-03-04' + to_minutes(i * 37 % 23) end as time
from range(24) t(i);

-- quotes
select i::int as id, case when i % 8 > 0 then 's' || i % 3 end as symbol,
    case when i % 5 > 0 then timestamp '2024-03-04' + to_minutes(i * 11 % 21) end as time
from range(20) t(i);

-- as_of
select 'backward' as way, t.id as trade, q.id as quote from trades t asof left join quotes q on t.symbol = q.symbol and t.time >= q.time
union all select 'before', t.id, q.id from trades t asof left join quotes q on t.symbol = q.symbol and t.time > q.time
union all select 'forward', t.id, q.id from trades t asof left join quotes q on t.symbol = q.symbol and t.time <= q.time
union all select 'after', t.id, q.id from trades t asof left join quotes q on t.time < q.time
union all select 'inner', t.id, q.id from trades t asof join quotes q on t.time >= q.time;

-- band
select t.id as trade, q.id as quote from trades t full join quotes q
    on t.symbol = q.symbol and t.time between q.time - interval 3 minutes and q.time + interval 3 minutes;

-- by_name
select * from (select id, symbol from trades) full join (select symbol, time from quotes where id < 9) using (symbol);

-- firsts
select symbol, case when id % 3 > 0 then id % 2 end as parity from trades;

-- seconds
select symbol, case when id % 4 > 0 then id % 2 end as parity from quotes;

-- set_operations
select 'intersect' as way, * from (from firsts intersect from seconds)
union all select 'intersect_all', * from (from firsts intersect all from seconds)
union all select 'except', * from (from firsts except from seconds)
union all select 'except_all', * from (from firsts except all from seconds);
