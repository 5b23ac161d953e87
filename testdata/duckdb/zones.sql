-- instants
select instant + to_minutes(step * 30 + 7) as instant
from (values (timestamptz '2024-03-10 07:00:00Z'), ('2024-11-03 06:00:00Z'), ('2024-03-09 07:00:00Z'), ('2024-03-11 07:00:00Z'),
    ('2024-11-02 06:00:00Z'), ('2024-11-04 06:00:00Z'), ('2024-10-03 06:00:00Z'), ('2024-02-10 07:00:00Z'),
    ('2024-12-03 06:00:00Z'), ('2024-01-01 05:00:00Z'), ('1918-03-31 07:00:00Z'), ('1969-10-26 06:00:00Z'),
    ('2400-11-05 06:00:00Z'), ('3024-03-14 07:00:00Z'), (null)) changes(instant), range(-3, 3) steps(step)
order by all;

-- fields
select timezone('America/New_York', instant) as local, hour(timezone('Asia/Kathmandu', instant))::int,
    timezone('Australia/Lord_Howe', instant)::date, timezone('America/New_York', timezone('UTC', instant) - interval 5 hours),
    epoch_ms(instant)
from instants; set timezone = 'America/New_York';

-- moved
select instant + interval 1 day, instant - interval 1 day, instant + interval 1 month, instant - interval 1 month,
    date_trunc('day', instant), date_trunc('week', instant), date_trunc('month', instant), date_trunc('quarter', instant),
    date_trunc('year', instant)
from instants;
