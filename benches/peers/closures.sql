-- What the jobs with row closures compute, as the peers would be asked it.

-- map
select split_part(url, '/', 3) as host, count(*) as n, sum(resolution_width) as width from hits group by 1;

-- map_text
select o_orderkey, upper(o_orderpriority) || ': ' || o_comment as label from orders;

-- filter
select l_shipmode, count(*) as n from lineitem
where l_comment like '%regular%' and l_shipinstruct <> 'NONE' group by 1;

-- flat_map
select word, count(*) as n from (select unnest(string_to_array(o_comment, ' ')) as word from orders) t group by 1;

-- join_function
select c_mktsegment, o_orderpriority, sum(o_totalprice) as total
from orders join customer on o_custkey = c_custkey where right(c_name, 1) <> right(o_clerk, 1) group by 1, 2;

-- co_group
select c_name, count(o_custkey) as n, coalesce(sum(case when o_orderstatus = 'F' then o_totalprice end), 0) as paid,
  max(o_clerk) as clerk
from customer left join orders on c_custkey = o_custkey group by c_custkey, c_name;

-- reduce
select l_partkey, sum(l_quantity) as quantity, max(l_comment) as remark from lineitem group by 1;

-- reduce_group
select user_id, count(*) as n, sum(case when url <> earlier then 1 else 0 end) as moves from (
  select user_id, url, lag(url) over (partition by user_id order by event_time, watch_id) as earlier from hits) t
group by 1;

-- map_partition
select count(*) as n, max(octet_length(title) + octet_length(url)) as longest from hits where title <> '';
