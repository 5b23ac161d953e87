"""Checks that other engines and arrowset read the same rows from each other's tables: check.py EXAMPLES ROOT..

EXAMPLES is the folder with the built examples. Each ROOT is a new directory, on a disk or in a store on this machine.
"""

import datetime as dt
import json
import math
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path

import engines
import pyarrow as pa
import pyarrow.parquet as pq
from engines import FILTERS, HOUR, SCHEMA

EXAMPLES = Path(sys.argv[1])
SCRATCH = tempfile.TemporaryDirectory()
FILE = f"{SCRATCH.name}/rows.parquet"
LAYOUTS = [["day", "shop"], ["hour"]]
# Polars has no client for HDFS, and Spark's for S3 is not in its Python package.
ENGINES = {
    "": ["duckdb", "pyarrow", "polars", "old polars", "spark", "deltalake"],
    "s3": ["duckdb", "pyarrow", "polars", "old polars", "deltalake"],
    "hdfs": ["duckdb", "pyarrow", "spark", "deltalake"],
}


def sales(ids: Iterable[int]) -> pa.Table:
    shops = ["München", "東京", "a b+c", "a/b=c%20", None]
    weights = [-0.0, 1.5, None, math.nan, 0.0, 7.0, -2.0]
    return pa.Table.from_pylist(
        [
            {
                "id": n,
                "shop": shops[n % 5],
                "day": dt.date(2024, 3, 4 + n % 3),
                "hour": HOUR + dt.timedelta(minutes=90 * (n % 2)),
                "amount": Decimal(n) / 4,
                "weight": weights[n % 7],
                "tags": [n / 2] * (n % 3),
            }
            for n in ids
        ],
        SCHEMA,
    )


def drive(*arguments: str) -> None:
    subprocess.run([EXAMPLES / "interop", *arguments], check=True)


def write(form: str, table: str, mode: str, rows: pa.Table, keys: list[str]) -> None:
    pq.write_table(rows, FILE)
    drive("write", form, table, mode, FILE, *keys)


def read(engine: str, form: str, table: str, keys: list[str], name: str) -> pa.Table:
    if engine != "arrowset":
        return engines.read(engine, table, keys, name)
    drive("read", form, table, name, FILE)
    return pq.read_table(FILE)


def assert_rows(readers: list[str], form: str, table: str, keys: list[str], rows: pa.Table) -> None:
    def spelt(rows: pa.Table) -> list[str]:
        return sorted(map(repr, rows.select(SCHEMA.names).cast(SCHEMA).to_pylist()))

    for engine in readers:
        for name, (_, expression) in FILTERS.items():
            found, expected = spelt(read(engine, form, table, keys, name)), spelt(rows.filter(expression))
            assert found == expected, f"{engine}, {table}, filter {name}: {sorted({*found} ^ {*expected})[:4]}"


def redo_a_day(form: str, table: str, keys: list[str], rows: pa.Table) -> pa.Table:
    """Replaces some partitions and appends to others. Returns the rows that the table should then have."""
    redone, added = sales(range(1001, 1060, 6)), sales(range(2000, 2004))
    write(form, table, "replace", redone, keys)
    write(form, table, "append", added, keys)
    gone = redone.select(keys).to_pylist()
    kept = rows.filter(pa.array([key not in gone for key in rows.select(keys).to_pylist()]))
    return pa.concat_tables([kept, redone, added])


def check_tables(root: str, peers: list[str]) -> None:
    rows, plain = sales(range(120)), [peer for peer in peers if peer != "deltalake"]
    for number, keys in enumerate(LAYOUTS):
        for form, readers in [("parquet", plain), ("delta", ["deltalake"])]:
            table = f"{root}/ours-{form}-{number}"
            write(form, table, "append", rows, keys)
            assert_rows(["arrowset", *readers], form, table, keys, redo_a_day(form, table, keys, rows))
        for engine in (peer for peer in peers if peer != "old polars"):
            table, form = f"{root}/{engine}-{number}", "delta" if engine == "deltalake" else "parquet"
            engines.write(engine, rows, table, keys)
            assert_rows(["arrowset"], form, table, keys, rows)
            # Each must still read its own table once we have changed it.
            assert_rows(["arrowset", engine], form, table, keys, redo_a_day(form, table, keys, rows))


def check_daily(root: str, peers: list[str]) -> None:
    for _ in range(2):
        subprocess.run([EXAMPLES / "daily", f"{root}/daily"], check=True, stdout=subprocess.DEVNULL)
    for engine in (peer for peer in peers if peer != "deltalake"):
        rows = engines.read(engine, f"{root}/daily", ["day"], "day")
        assert sorted(rows["id"].to_pylist()) == [4, 5, 6, 7, 8], engine
        assert sum(rows["amount"].to_pylist()) == Decimal("208.35"), engine


def check_kills(root: str, form: str, files: int, kills: int) -> None:
    """Each partition must have all the rows of one job."""
    table, moments = f"{root}/killed-{form}/table", random.Random(1)
    # DuckDB's pattern starts above the table, so it would find drafts too.
    sources = [FILE] if form == "delta" else [FILE, f"{root}/killed-{form}/**/k=*/*.parquet"]
    for _ in range(kills):
        with subprocess.Popen(
            [EXAMPLES / "interop", "churn", form, table, str(files)], stdout=subprocess.PIPE
        ) as writer:
            assert writer.stdout and writer.stdout.readline()
            start = time.monotonic()
            assert writer.stdout.readline()
            time.sleep(moments.random() * (time.monotonic() - start))
            writer.kill()
        # A store may still be working on the last request.
        time.sleep(0.05 if "://" in root else 0)
        drive("copy", form, table, FILE)
        db = engines.duckdb_for(root)
        for source in sources:
            query = f"select k, count(*), count(distinct id), count(distinct job) from '{source}' group by k"
            assert sorted(db.sql(query).fetchall()) == [(k, 4000, 4000, 1) for k in range(5)], source


def check_delta_features(root: str) -> None:
    """Deletion vectors and column mapping, in a table that is put together here as Spark would write it."""
    table = Path(root, "mapped")
    (table / "_delta_log").mkdir(parents=True)
    for part in range(2):
        ids = range(10 * part, 10 * part + 10)
        columns = {"col-a": ids, "col-b": [f"n{n}" for n in ids], "col-dropped": ids}
        pq.write_table(
            pa.table({name: list(values) for name, values in columns.items()}),
            table / f"{part}.parquet",
            row_group_size=4,
        )
    fields = [
        {
            "name": name,
            "type": kind,
            "nullable": True,
            "metadata": {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{letter}"},
        }
        for number, (name, kind, letter) in enumerate(
            [("id", "long", "a"), ("name", "string", "b"), ("k", "integer", "c"), ("new", "long", "d")], 1
        )
    ]
    features = ["columnMapping", "deletionVectors"]
    settings = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "4"}
    actions: list[object] = [
        {
            "protocol": {
                "minReaderVersion": 3,
                "minWriterVersion": 7,
                "readerFeatures": features,
                "writerFeatures": features,
            }
        },
        {
            "metaData": {
                "id": "1",
                "format": {"provider": "parquet", "options": {}},
                "partitionColumns": ["k"],
                "schemaString": json.dumps({"type": "struct", "fields": fields}),
                "configuration": settings,
            }
        },
    ]
    for part, vector in enumerate([deletion_vector([0, 5, 9]), None]):
        actions.append(
            {
                "add": {
                    "path": f"{part}.parquet",
                    "size": (table / f"{part}.parquet").stat().st_size,
                    "modificationTime": 1,
                    "dataChange": True,
                    "partitionValues": {"col-c": str(part)},
                    "deletionVector": vector,
                }
            }
        )
    (table / "_delta_log" / f"{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    drive("copy", "delta", str(table), FILE)
    expected = [{"id": n, "name": f"n{n}", "k": n // 10, "new": None} for n in range(20) if n not in (0, 5, 9)]
    assert pq.read_table(FILE).to_pylist() == expected
    assert sorted(engines.read("deltalake", str(table), [], "all").to_pylist(), key=lambda row: row["id"]) == expected


def deletion_vector(rows: list[int]) -> dict[str, object]:
    """An inline vector: a magic number, then one 64-bit roaring bitmap with a single array container, in Z85."""
    data = struct.pack(f"<IQIIIHHI{len(rows)}H", 1681511377, 1, 0, 12346, 1, 0, len(rows) - 1, 16, *rows)
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
    words = struct.iter_unpack(">I", data + bytes(-len(data) % 4))
    text = "".join(digits[word // 85**place % 85] for (word,) in words for place in range(4, -1, -1))
    return {"storageType": "i", "pathOrInlineDv": text, "sizeInBytes": len(data), "cardinality": len(rows)}


def main() -> None:
    # Starting Spark forks, which can hang once another engine has threads.
    engines.spark()
    for root in sys.argv[2:]:
        scheme = root.split(":")[0] if "://" in root else ""
        check_daily(root, ENGINES[scheme])
        check_tables(root, ENGINES[scheme])
        # In a store only a partition of one file changes in one step, unless the table has a log.
        check_kills(root, "parquet", 1 if scheme else 3, 20 if scheme else 100)
        check_kills(root, "delta", 3, 10)
        if not scheme:
            check_delta_features(root)
        print(f"{root}: all engines agree")


if __name__ == "__main__":
    main()
