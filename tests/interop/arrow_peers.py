"""Passes rows between arrowset and DuckDB, pyarrow and Polars. Its argument is the library built from c_stream.rs."""

import ctypes
import os
import sys
import tempfile

import duckdb
import polars as pl
import pyarrow as pa
from pyarrow import feather, ipc

ROWS = """
    select i as id, if(i % 7 = 0, null, 'a longer text, number ' || i) as text, (i / 4)::decimal(12, 2) as price,
        date '2024-01-01' + (i % 400)::int as day, timestamp '2024-01-01' + to_seconds(i) as seen,
        range(i % 3) as items, {'x': i::double, 'even': i % 2 = 0} as point, map {'k' || i % 5: i} as labels,
        (['low', 'high'])[1 + i % 2]::enum('low', 'high') as level, ('bytes' || i)::blob as raw
    from range(150000) t(i)
"""


def assert_same(found, expected):
    def hashes(rows):
        return duckdb.from_arrow(rows).select("hash(columns(*)::varchar)").to_arrow_table().columns

    assert found.column_names == expected.column_names and hashes(found) == hashes(expected)


def check_c_stream(library):
    stream = (ctypes.c_void_p * 5)()
    duckdb.connect().sql(ROWS).to_arrow_reader(10_000)._export_to_c(ctypes.addressof(stream))
    library.even_rows(stream)
    result = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))
    expected = duckdb.sql(f"from ({ROWS}) where id % 2 = 0 order by id desc").to_arrow_table()
    assert_same(duckdb.from_arrow(result).to_arrow_table(), expected)


def check_ipc(library):
    table = duckdb.sql(ROWS).to_arrow_table()

    def write_stream():
        with ipc.new_stream("in", table.schema) as writer:
            writer.write_table(table, max_chunksize=40_000)

    # Polars has no maps.
    plain = table.drop_columns("labels")
    for write, expected in [
        (lambda: feather.write_feather(table, "in", compression="lz4"), table),
        (lambda: feather.write_feather(table.slice(0, 0), "in", compression="zstd"), table.slice(0, 0)),
        (write_stream, table),
        (lambda: pl.from_arrow(plain).write_ipc("in", compression="zstd"), plain),
        (lambda: pl.from_arrow(plain).write_ipc_stream("in"), plain),
    ]:
        write()
        library.copy_ipc()
        for found in [feather.read_table("out.arrow"), ipc.open_stream("out.arrows").read_all()]:
            found.validate(full=True)
            assert_same(found, expected)
    assert_same(pl.read_ipc("out.arrow").to_arrow(), plain)


library = ctypes.CDLL(os.path.abspath(sys.argv[1]))
with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    check_c_stream(library)
    check_ipc(library)
print("DuckDB, pyarrow and Polars got their rows back.")
