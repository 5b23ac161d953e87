-- readings
select n::int as id, nullif(case when n % 3 = 0 then 0 else hash(n, 1) % 6 end, 5)::int as sensor,
    nullif(hash(n, 2) % 25, 7)::int as tick, date '2024-02-20' + tick as day,
    case when hash(n, 3) % 4 > 0 and sensor is distinct from 4 then (hash(n, 4) % 19)::int - 9 end as level,
    nullif(['ash', 'a birch with a long name', 'cedar', ''][1 + (hash(n, 5) % 4)::int], 'cedar') as label,
    ((hash(n, 6) % 40) / 4)::double as weight
from range(90) t(n);

-- rolling
select id, count(*) over w, (sum(level) over w)::bigint, min(level) over w, max(label) over w, round(avg(level) over w, 6),
    round(var_samp(weight) over w, 6), quantile_cont(weight, 0.25) over w, count(distinct label) over w,
    first_value(label) over w, last_value(id) over w
from readings window w as (partition by sensor order by tick, id rows between 3 preceding and 1 following);

-- ahead
select id, count(*) over w, coalesce(sum(id) over w, 0)::bigint, min(id) over w, median(level) over w,
    count(distinct level) over w, first_value(id) over w, coalesce(list(id) over w, []), round(covar_samp(id, weight) over w, 6)
from readings window w as (partition by sensor order by tick, id rows between 2 following and 7 following);

-- days
select id, count(*) over w, (sum(level) over w)::bigint, max(weight) over w, median(weight) over w
from readings window w as (partition by sensor order by day range between interval 3 day preceding and current row);

-- descending
select id, count(*) over w, (sum(level) over w)::bigint, count(*) over later, min(weight) over later
from readings window w as (order by tick desc nulls first range between 2 preceding and 1 following),
    later as (order by tick desc nulls first range between 20 following and unbounded following);

-- floats
select id, count(*) over w, (sum(id) over w)::bigint
from readings window w as (partition by sensor order by weight desc range between 0.75 preceding and 0.25 following);

-- peers
select id, count(*) over w, (sum(level) over w)::bigint
from readings window w as (partition by sensor order by label, tick range between unbounded preceding and current row);

-- running
select id, count(level) over w, min(level) over w, max(weight) over w, round(avg(level) over w, 6),
    last_value(level ignore nulls) over w, first_value(label ignore nulls) over later, median(weight) over w
from readings window w as (partition by sensor order by tick, id rows unbounded preceding),
    later as (partition by sensor order by tick, id rows between current row and unbounded following);

-- ranks
select id, percent_rank() over w, cume_dist() over w, ntile(4) over untied, ntile(40) over untied
from readings window w as (partition by sensor order by tick), untied as (partition by sensor order by tick, id);
