#!/usr/bin/env python3
"""Runs one workload on one peer: peers.py PEER WORKLOAD DATA RESULT RUNS. Prints each run's seconds."""

import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import analysis
import dialects

HERE = Path(__file__).parent
TPCH_TABLES = ["lineitem", "orders", "customer", "part", "partsupp", "supplier", "nation", "region"]
MEMORY_TABLES = ["events", "facts", "small", "medium", "big", "sorted_left", "sorted_right"]
MEMORY_TABLES += ["trades", "quotes", "bands", "baskets"]
QUERIES: dict[str, str] = {
    f"{suite}/{name}": sql
    for suite in ("tpch", "clickbench", "tpcds", "closures", "group", "join", "sort", "analysis")
    for name, sql in re.findall(r"(?ms)^-- (\w+)\n(.*?);", (HERE / f"{suite}.sql").read_text())
}
QUERIES["clickbench/q29"] = QUERIES["clickbench/q29"].format(
    sums=", ".join(f"sum(resolution_width + {i}) as s{i}" for i in range(90)))
FILES = [f"files/{name}" for name in ("csv_read", "csv_write", "parquet_read", "parquet_write")]
PROGRAMS = [f"programs/{name}" for name in ("wordcount", "components", "pagerank", "kmeans")]
WORKLOADS = [*QUERIES, "analysis/json_read", "analysis/json_write", *FILES, *PROGRAMS]
ROUNDS = 10

Job = Callable[[], object]
# Each peer is imported only in its own process, so that the others do not count in its peak memory.
DuckDb = Any


def memory_tables(workload: str) -> list[str]:
    """The tables that are loaded before the clock starts."""
    if workload.endswith("_write"):
        return ["trades" if workload == "analysis/json_write" else "lineitem"]
    return [name for name in MEMORY_TABLES if re.search(rf"\b{name}\b", QUERIES.get(workload, ""))]


def parquet_tables(workload: str, data: Path) -> dict[str, Path]:
    """The tables that the workload names, whether it loads them first or not."""
    folder = data / "tpcds" if workload.startswith("tpcds/") else data
    named = {*re.findall(r"\w+", QUERIES.get(workload, "lineitem" * (workload in FILES))), *memory_tables(workload)}
    return {path.stem: path for path in folder.glob("*.parquet") if path.stem in named}


def input_files(workload: str, data: Path) -> list[Path]:
    """All that the workload may read."""
    texts = {"files/csv_read": "lineitem.csv", "analysis/json_read": "trades.jsonl", "programs/wordcount": "text.txt",
             "programs/components": "edges.csv", "programs/pagerank": "edges.csv", "programs/kmeans": "points.csv"}
    return [data / texts[workload]] if workload in texts else list(parquet_tables(workload, data).values())


def schema_of(table: str, data: Path) -> Any:
    import pyarrow.parquet as pq

    return pq.read_schema(data / f"{table}.parquet")


def read_json(path: Path) -> str:
    return f"from read_json('{path}', format = 'newline_delimited', columns = {analysis.JSON_COLUMNS})"


def duckdb_open(workload: str, data: Path) -> DuckDb:
    import duckdb

    db = duckdb.connect()
    db.execute("set enable_progress_bar = false; set timezone = 'UTC'")
    loaded = memory_tables(workload)
    for name, path in parquet_tables(workload, data).items():
        db.execute(f"create {'table' if name in loaded else 'view'} {name} as from '{path}'")
    return db


def duckdb_answer(db: DuckDb, workload: str, data: Path) -> str:
    """Runs whatever steps the workload needs first, and returns the query that yields its result."""
    if workload in QUERIES:
        return dialects.for_duckdb(QUERIES[workload])
    if workload == "files/csv_read":
        columns = {name: kind for name, kind, *_ in db.sql("describe lineitem").fetchall()}
        return f"from read_csv('{data}/lineitem.csv', header = true, auto_detect = false, columns = {columns})"
    if workload in FILES:
        return "from lineitem"
    if workload == "analysis/json_read":
        return read_json(data / "trades.jsonl")
    if workload == "analysis/json_write":
        return "from trades"

    def store(name: str, sql: str) -> int:
        return int(db.execute(f"create or replace temp table {name} as {sql}").fetchall()[0][0])

    def read(file: str, columns: dict[str, str]) -> str:
        return f"read_csv('{data / file}', header = false, auto_detect = false, columns = {columns})"

    edges = read("edges.csv", {"src": "bigint", "dst": "bigint"})
    match workload.removeprefix("programs/"):
        case "wordcount":
            words = f"select unnest(string_split(line, ' ')) as word from {read('text.txt', {'line': 'varchar'})}"
            return f"select word, count(*) from ({words}) group by word"
        case "components":
            store("e", f"select unnest([src, dst]) as src, unnest([dst, src]) as dst from {edges}")
            store("label", "select distinct src as id, src as low from e")
            store("changed", "from label")
            while store("changed", """select id, offer as low from label join (
                    select dst, min(low) as offer from changed join e on id = src group by dst) on id = dst
                    where offer < low"""):
                store("label", "select id, coalesce(c.low, l.low) as low from label l left join changed c using (id)")
            return "from label"
        case "pagerank":
            store("e", f"from {edges}")
            n = store("v", """select id, sum(out)::bigint as degree from (
                select src as id, 1 as out from e union all select dst, 0 from e) group by id""")
            store("r", f"select id, degree, 1 / {n} as rank from v")
            for _ in range(ROUNDS):
                store("r", f"""select id, degree, 0.15 / {n} + 0.85 * coalesce(got, 0) as rank from v left join (
                    select dst, sum(rank / degree) as got from r join e on id = src group by dst) on id = dst""")
            return "select id, rank from r"
        case "kmeans":
            store("p", f"from {read('points.csv', {'x': 'double', 'y': 'double'})}")
            store("c", "select rowid as id, x, y from p limit 16")
            for _ in range(ROUNDS):
                far = {i: f"(x - {x}::double) * (x - {x}::double) + (y - {y}::double) * (y - {y}::double)"
                       for i, x, y in db.sql("from c order by id").fetchall()}
                nearest = " ".join(f"when d{i} then {i}" for i in far)
                store("c", f"""select case least({', '.join(f'd{i}' for i in far)}) {nearest} end as id,
                    avg(x) as x, avg(y) as y
                    from (select x, y, {', '.join(f'{d} as d{i}' for i, d in far.items())} from p) group by 1""")
            return "from c"
    raise ValueError(f"unknown workload {workload}")


def duckdb_job(workload: str, data: Path, result: Path) -> Job:
    db = duckdb_open(workload, data)
    if workload.endswith("_write"):
        return lambda: db.execute(f"copy {memory_tables(workload)[0]} to '{result}'")
    return lambda: db.sql(duckdb_answer(db, workload, data)).to_arrow_table()


def polars_job(workload: str, data: Path, result: Path) -> Job:
    import polars as pl

    tables = {name: pl.scan_parquet(path) for name, path in parquet_tables(workload, data).items()}
    tables |= {name: pl.read_parquet(data / f"{name}.parquet").lazy() for name in memory_tables(workload)}
    lineitem, context = tables.get("lineitem", pl.LazyFrame()), pl.SQLContext(tables)
    jobs: dict[str, Job] = {
        "files/csv_read": lambda: pl.read_csv(data / "lineitem.csv", schema=lineitem.collect_schema()),
        "files/csv_write": lambda: lineitem.sink_csv(result),
        "files/parquet_read": lineitem.collect,
        "files/parquet_write": lambda: lineitem.sink_parquet(result, compression="snappy"),
        "programs/wordcount": lambda: pl.scan_csv(data / "text.txt", has_header=False, schema={"line": pl.String})
        .select(pl.col("line").str.split(" ").explode()).group_by("line").len().collect(),
        "analysis/json_read": lambda: analysis.polars_read_json(data).collect(),
        "analysis/json_write": lambda: tables["trades"].sink_ndjson(result),
    }
    if workload in dialects.POLARS_FRAMES:
        return lambda: dialects.POLARS_FRAMES[workload](tables).collect()
    if workload.startswith("analysis/") and workload not in jobs:
        return lambda: analysis.polars_query(workload.removeprefix("analysis/"), tables).collect()
    return jobs.get(workload) or (lambda: context.execute(QUERIES[workload]).collect())


def datafusion_job(workload: str, data: Path, result: Path) -> Job:
    from datafusion import SessionContext

    context, loaded = SessionContext(), memory_tables(workload)
    if workload == "analysis/lists":
        context.sql("set datafusion.sql_parser.dialect = 'databricks'")  # It has closures.
    for name, path in parquet_tables(workload, data).items():
        if name in loaded:
            context.register_record_batches(name, [p for p in context.read_parquet(path).collect_partitioned() if p])
        else:
            context.register_parquet(name, path)
    jobs: dict[str, Job] = {
        "files/csv_read": lambda: context.read_csv(str(data / "lineitem.csv"), schema_of("lineitem", data)).collect(),
        "files/csv_write": lambda: context.table("lineitem").write_csv(str(result), with_header=True),
        "files/parquet_read": lambda: context.table("lineitem").collect(),
        "files/parquet_write": lambda: context.table("lineitem").write_parquet(str(result), compression="snappy"),
        "analysis/json_read": lambda: context.read_json(
            str(data / "trades.jsonl"), schema_of("trades", data), file_extension=".jsonl").collect(),
        "analysis/json_write": lambda: context.table("trades").write_json(str(result)),
    }
    return jobs.get(workload) or (lambda: context.sql((QUERIES | analysis.DATAFUSION)[workload]).collect())


def chdb_job(workload: str, data: Path, result: Path) -> Job:
    from chdb.session import Session

    session = Session()
    session.query(f"create view hits as select * from file('{data}/hits.parquet')")
    return lambda: session.query(dialects.for_clickhouse(QUERIES[workload]), "Arrow")


def peers_of(workload: str) -> list[str]:
    if workload.startswith("clickbench/"):
        return ["duckdb", "polars", "datafusion", "chdb"]
    if workload in ["programs/wordcount", *analysis.DATAFUSION_LACKS]:
        return ["duckdb", "polars"]
    return ["duckdb"] if workload in PROGRAMS else ["duckdb", "polars", "datafusion"]


def sync(path: Path) -> None:
    """Makes a peer's output as durable as arrowset's is when its job returns."""
    for entry in [*path.rglob("*"), path, path.parent]:
        descriptor = os.open(entry, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def start_up(peer: str) -> None:
    """Runs a query on no data, so that imports and the start of threads are not charged to the first run."""
    import pyarrow  # noqa: F401

    query = "select 1 as one"
    if peer == "duckdb":
        import duckdb

        duckdb.connect().sql(query).to_arrow_table()
    elif peer == "polars":
        import polars as pl

        pl.SQLContext().execute(query).collect()
    elif peer == "datafusion":
        from datafusion import SessionContext

        SessionContext().sql(query).collect()


def main() -> None:
    peer, workload, data, result, runs = sys.argv[1:]
    prepare = {"duckdb": duckdb_job, "polars": polars_job, "datafusion": datafusion_job, "chdb": chdb_job}[peer]
    start_up(peer)
    job = prepare(workload, Path(data), Path(result))
    for _ in range(int(runs)):
        start = time.perf_counter()
        held = job()
        if workload.endswith("_write"):
            sync(Path(result))
        print(time.perf_counter() - start)
        del held


if __name__ == "__main__":
    main()
