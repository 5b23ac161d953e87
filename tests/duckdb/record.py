#!/usr/bin/env python3
"""Records DuckDB's answers: record.py TOPIC...

Each `-- name` in testdata/duckdb/TOPIC.sql starts a query, which later ones can read as a table of that name.
Its rows go to testdata/duckdb/TOPIC/name.parquet.
"""

import re
import shutil
import sys
from pathlib import Path

import duckdb

FOLDER = Path(__file__).parents[2] / "testdata" / "duckdb"

for topic in sys.argv[1:]:
    db = duckdb.connect()
    db.execute("set threads = 1; set timezone = 'UTC'")
    shutil.rmtree(FOLDER / topic, ignore_errors=True)
    (FOLDER / topic).mkdir()
    for name, query in re.findall(r"(?ms)^-- (\w+)\n(.*?);$", (FOLDER / f"{topic}.sql").read_text()):
        db.execute(f'create table "{name}" as {query}')
        db.table(f'"{name}"').write_parquet(str(FOLDER / topic / f"{name}.parquet"), compression="zstd")
