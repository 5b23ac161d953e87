-- The queries of ClickBench, numbered from 0. Orders have further keys so that there is one right answer, and
-- thresholds and offsets are cut to the size of the table. `peers.py` spells out the 90 sums of q29.

-- q0
select count(*) from hits;

-- q1
select count(*) from hits where adv_engine_id <> 0;

-- q2
select sum(adv_engine_id) as s, count(*) as c, avg(resolution_width) as w from hits;

-- q3
select avg(user_id) from hits;

-- q4
select count(distinct user_id) from hits;

-- q5
select count(distinct search_phrase) from hits;

-- q6
select min(event_date) as earliest, max(event_date) as latest from hits;

-- q7
select adv_engine_id, count(*) as c from hits where adv_engine_id <> 0 group by 1 order by c desc, 1;

-- q8
select region_id, count(distinct user_id) as u from hits group by 1 order by u desc, 1 limit 10;

-- q9
select region_id, sum(adv_engine_id) as s, count(*) as c, avg(resolution_width) as w, count(distinct user_id) as u
from hits group by 1 order by c desc, 1 limit 10;

-- q10
select mobile_phone_model, count(distinct user_id) as u from hits where mobile_phone_model <> ''
group by 1 order by u desc, 1 limit 10;

-- q11
select mobile_phone, mobile_phone_model, count(distinct user_id) as u from hits where mobile_phone_model <> ''
group by 1, 2 order by u desc, 1, 2 limit 10;

-- q12
select search_phrase, count(*) as c from hits where search_phrase <> '' group by 1 order by c desc, 1 limit 10;

-- q13
select search_phrase, count(distinct user_id) as u from hits where search_phrase <> ''
group by 1 order by u desc, 1 limit 10;

-- q14
select search_engine_id, search_phrase, count(*) as c from hits where search_phrase <> ''
group by 1, 2 order by c desc, 1, 2 limit 10;

-- q15
select user_id, count(*) as c from hits group by 1 order by c desc, 1 limit 10;

-- q16
select user_id, search_phrase, count(*) as c from hits group by 1, 2 order by c desc, 1, 2 limit 10;

-- q17
select user_id, search_phrase, count(*) as c from hits group by 1, 2 limit 10;

-- q18
select user_id, extract(minute from event_time) as m, search_phrase, count(*) as c from hits
group by 1, 2, 3 order by c desc, 1, 2, 3 limit 10;

-- q19
select user_id from hits where user_id = 435090932899640449;

-- q20
select count(*) from hits where url like '%google%';

-- q21
select search_phrase, min(url) as u, count(*) as c from hits where url like '%google%' and search_phrase <> ''
group by 1 order by c desc, 1 limit 10;

-- q22
select search_phrase, min(url) as u, min(title) as t, count(*) as c, count(distinct user_id) as d from hits
where title like '%Google%' and url not like '%.google.%' and search_phrase <> ''
group by 1 order by c desc, 1 limit 10;

-- q23
select * from hits where url like '%google%' order by event_time, watch_id limit 10;

-- q24
select search_phrase from hits where search_phrase <> '' order by event_time, watch_id limit 10;

-- q25
select search_phrase from hits where search_phrase <> '' order by search_phrase limit 10;

-- q26
select search_phrase from hits where search_phrase <> '' order by event_time, search_phrase limit 10;

-- q27
select counter_id, avg(octet_length(url)) as l, count(*) as c from hits where url <> ''
group by 1 having count(*) > 5000 order by l desc, 1 limit 25;

-- q28
select regexp_replace(referer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') as k, avg(octet_length(referer)) as l,
  count(*) as c, min(referer) as r
from hits where referer <> '' group by 1 having count(*) > 5000 order by l desc, 1 limit 25;

-- q29
select {sums} from hits;

-- q30
select search_engine_id, client_ip, count(*) as c, sum(is_refresh) as r, avg(resolution_width) as w from hits
where search_phrase <> '' group by 1, 2 order by c desc, 1, 2 limit 10;

-- q31
select watch_id, client_ip, count(*) as c, sum(is_refresh) as r, avg(resolution_width) as w from hits
where search_phrase <> '' group by 1, 2 order by c desc, 1, 2 limit 10;

-- q32
select watch_id, client_ip, count(*) as c, sum(is_refresh) as r, avg(resolution_width) as w from hits
group by 1, 2 order by c desc, 1, 2 limit 10;

-- q33
select url, count(*) as c from hits group by 1 order by c desc, 1 limit 10;

-- q34
select 1 as one, url, count(*) as c from hits group by one, url order by c desc, url limit 10;

-- q35
select client_ip, client_ip - 1 as a, client_ip - 2 as b, client_ip - 3 as d, count(*) as c from hits
group by 1, 2, 3, 4 order by c desc, 1 limit 10;

-- q36
select url, count(*) as c from hits
where counter_id = 62 and event_date between date '2013-07-01' and date '2013-07-31'
  and dont_count_hits = 0 and is_refresh = 0 and url <> ''
group by 1 order by c desc, 1 limit 10;

-- q37
select title, count(*) as c from hits
where counter_id = 62 and event_date between date '2013-07-01' and date '2013-07-31'
  and dont_count_hits = 0 and is_refresh = 0 and title <> ''
group by 1 order by c desc, 1 limit 10;

-- q38
select url, count(*) as c from hits
where counter_id = 62 and event_date between date '2013-07-01' and date '2013-07-31'
  and is_refresh = 0 and is_link <> 0 and is_download = 0
group by 1 order by c desc, 1 limit 10 offset 100;

-- q39
select trafic_source_id, search_engine_id, adv_engine_id,
  case when search_engine_id = 0 and adv_engine_id = 0 then referer else '' end as src, url, count(*) as c
from hits where counter_id = 62 and event_date between date '2013-07-01' and date '2013-07-31' and is_refresh = 0
group by 1, 2, 3, 4, 5 order by c desc, 1, 2, 3, 4, 5 limit 10 offset 1000;

-- q40
select url_hash, event_date, count(*) as c from hits
where counter_id = 62 and event_date between date '2013-07-01' and date '2013-07-31'
  and is_refresh = 0 and trafic_source_id in (-1, 6) and referer_hash = 3594120000172545465
group by 1, 2 order by c desc, 1, 2 limit 10 offset 100;

-- q41
select window_client_width, window_client_height, count(*) as c from hits
where counter_id = 62 and event_date between date '2013-07-01' and date '2013-07-31'
  and is_refresh = 0 and dont_count_hits = 0 and url_hash = 2868770270353813622
group by 1, 2 order by c desc, 1, 2 limit 10 offset 1000;

-- q42
select date_trunc('minute', event_time) as m, count(*) as c from hits
where counter_id = 62 and event_date between date '2013-07-14' and date '2013-07-15'
  and is_refresh = 0 and dont_count_hits = 0
group by 1 order by 1 limit 10 offset 100;
