-- rows
select * from (values
    (1, [3, null, 1, 3, 2], ['b', null, 'a long string, not inline', 'b'], map {'x': 1, 'y': null}, 'héllo wörld'),
    (0, [], [], map {}, ''),
    (2, null, null, null, null),
    (-1, [null], [null], map {'y': 2}, 'wö'),
    (null, [7, 7], ['', 'é'], map {'x': 3}, 'a wörld that is not inline'),
    (3, [9, 8, 7, 6, 5, 4, 3, 2, 1, 0, -1], ['x'], map {'a': 0, 'x': 4}, 'x')
) rows(n, numbers, words, sizes, text);

-- reduced
select list_contains(numbers, 3), list_contains(numbers, n), (coalesce(list_sum(numbers), 0 * len(numbers)))::bigint,
    list_avg(numbers), list_min(numbers), list_max(numbers), list_min(words), list_max(words), numbers[-1],
    numbers[if(n < 0, n, n + 1)], words[1]
from rows;

-- reshaped
select list_sort(numbers), list_reverse_sort(numbers), list_sort(words), list_reverse(words), numbers[2:3],
    numbers[if(n < 0, n, n + 1):], list_transform(numbers, lambda x: x * n), list_filter(numbers, lambda x: x > n),
    list_transform(words, lambda word: upper(word))
from rows;

-- maps
select sizes['x'], sizes[text], map_contains(sizes, 'y'), cardinality(sizes)::bigint, map_keys(sizes), map_values(sizes)
from rows;

-- strings
select nullif(instr(text, 'wö'), 0) - 1, text[if(n < 0, n, n + 1):], left(text, n),
    if(length(text) < 4, lpad(text, 4, 'é'), text), if(length(text) >= n, text, rpad(text, n, '.'))
from rows;
