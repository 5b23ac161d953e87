#!/usr/bin/env python3
"""Writes the tables of TPC-H again as another writer would: rewrite.py DATA OUT WRITER."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import peers


def by_duckdb(source: Path, target: Path, options: str = "") -> None:
    import duckdb

    duckdb.execute(f"copy (from '{source}') to '{target}' (format parquet, {options or 'compression snappy'})")


def by_pyarrow(source: Path, target: Path, **options: Any) -> None:
    import pyarrow.parquet as pq

    pq.write_table(pq.read_table(source), target, **options)


def with_deltas(source: Path, target: Path) -> None:
    import pyarrow.parquet as pq

    encodings = {"INT32": "DELTA_BINARY_PACKED", "INT64": "DELTA_BINARY_PACKED", "BYTE_ARRAY": "DELTA_BYTE_ARRAY"}
    columns = {column.name: encodings.get(column.physical_type, "BYTE_STREAM_SPLIT")
               for column in pq.read_metadata(source).schema}
    by_pyarrow(source, target, use_dictionary=False, column_encoding=columns, data_page_version="2.0",
               store_decimal_as_integer=True)


def by_spark(source: Path, target: Path) -> None:
    from pyspark.sql import SparkSession

    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.master("local[1]").config(map=local).getOrCreate()
    parts = target.with_suffix("")
    spark.read.parquet(str(source)).coalesce(1).write.parquet(str(parts))
    next(parts.glob("*.parquet")).rename(target)


WRITERS: dict[str, Callable[[Path, Path], None]] = {
    "duckdb": by_duckdb,
    "duckdb-zstd": partial(by_duckdb, options="compression zstd, row_group_size 500000"),
    "pyarrow": by_pyarrow,
    "pyarrow-lz4": partial(by_pyarrow, compression="lz4", row_group_size=50_000, data_page_size=1 << 16),
    "pyarrow-delta": with_deltas,
    "spark": by_spark,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder written by make_data.py")
    parser.add_argument("out", type=Path)
    parser.add_argument("writer", choices=WRITERS, help="spark needs pyspark and Java")
    args = parser.parse_args()
    args.out.mkdir(parents=True)
    for table in peers.TPCH_TABLES:
        WRITERS[args.writer](args.data / f"{table}.parquet", args.out / f"{table}.parquet")


if __name__ == "__main__":
    main()
