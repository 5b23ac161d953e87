-- documents
select * from (values
    (1, '{"user": {"id": 7, "name": "Zo\u00eb"}, "tags": ["a", "b", "c"], "odd.key": true}'),
    (2, '{"user": {"id": "8", "name": null}, "tags": []}'),
    (3, '{"user": null, "tags": {"0": "x"}}'),
    (4, '{"user": {"id": 1, "id": 2, "name": {"first": ["x", 1]}}, "tags": [null, 5]}'),
    (5, ' [1, {"user": 2}] '),
    (6, 'null'),
    (7, null)
) t(id, doc);

-- extracted
select id, (doc ->> '$.user.id')::bigint as user_id, doc ->> '$.user.name' as name, doc ->> '$.tags[0]' as first,
    doc ->> '$.tags[-1]' as last, doc ->> '$.tags[-3]' as third_last, (doc ->> '$."odd.key"')::bool as flag,
    doc ->> '$[1].user' as nested
from documents order by id;
