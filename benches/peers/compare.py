#!/usr/bin/env python3
"""Times a runner beside DuckDB, Polars, DataFusion and ClickHouse, and checks its answers against DuckDB's."""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import peers

PEERS = ["duckdb", "polars", "datafusion", "chdb"]


def measure(command: list[str], workload: str, data: Path, result: Path, runs: int) -> tuple[float, int] | None:
    """The seconds of one run, or the median of those after the first, and the process's peak MiB. None if it failed."""
    child = subprocess.Popen([*command, workload, data, result, str(runs)], stdout=subprocess.PIPE, text=True)
    assert child.stdout is not None
    seconds = child.stdout.read().split()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0 or len(seconds) != max(runs, 1):
        return None
    return statistics.median(map(float, seconds[1:] or seconds)), usage.ru_maxrss // 1024


def result_in(folder: str, workload: str) -> Path:
    suffix = {"files/csv_write": "csv", "analysis/json_write": "jsonl"}.get(workload, "parquet")
    return Path(folder, f"result.{suffix}")


def chosen_workloads(parser: argparse.ArgumentParser, only: str | None) -> list[str]:
    chosen = [w for w in peers.WORKLOADS if not only or {w, w.split("/")[0]} & set(only.split(","))]
    return chosen or parser.error(f"--only matches none of: {' '.join(peers.WORKLOADS)}")


def fingerprint(db: peers.DuckDb, source: str, types: list[str], workload: str) -> tuple[Any, ...]:
    """Row count, a hash of the exact columns, and each computed float's sum weighted by its row's hash."""
    ordered = workload.startswith(("tpch/", "tpcds/", "clickbench/", "sort/", "files/", "analysis/json"))
    floats_are_copied = workload.startswith(("join/", "sort/", "group/top_two", "analysis/as_of", "analysis/json"))
    names = [f"c{i}" for i in range(len(types))]
    columns = list(zip(names, types, strict=True))
    floats = [name for name, kind in columns if kind == "DOUBLE" and not floats_are_copied]
    # The comparison beside each cast notices a value that the cast rounded.
    exact = [f"{name}::{kind}, {name}::{kind} = {name}" for name, kind in columns if name not in floats]
    row_hash = f"hash({', '.join([*exact, 'row_number() over ()' if ordered else '0'])})"
    sums = "".join(f", count({name}), coalesce(fsum({name}::double * (1 + h % 1024)), 0)" for name in floats)
    rows = f"select *, {row_hash} as h from ({source}) t({', '.join(names)})"
    return tuple(db.sql(f"select count(*), coalesce(sum(h), 0){sums} from ({rows})").fetchall()[0])


def is_correct(workload: str, data: Path, result: Path) -> bool:
    import duckdb

    db = peers.duckdb_open(workload, data)
    answer = peers.duckdb_answer(db, workload, data)
    if workload == "clickbench/q17":
        # Any ten groups will do.
        given = f"from '{result}'"
        return len(db.sql(given)) == len(db.sql(f"({answer.removesuffix('limit 10')}) intersect {given}")) == 10
    db.execute(f"create temp table expected as {answer}")
    types = [kind for _, kind, *_ in db.sql("describe expected").fetchall()]
    want = fingerprint(db, "from expected", types, workload)
    readers = {".csv": f"from read_csv('{result}', header = true)", ".jsonl": peers.read_json(result)}
    source = readers.get(result.suffix, f"from '{result}'")
    try:
        if len(db.sql(source).columns) != len(types):
            return False
        codecs = f"select distinct compression from parquet_metadata('{result}')"
        if workload == "files/parquet_write" and db.sql(codecs).fetchall() != [("SNAPPY",)]:
            return False
        got = fingerprint(db, source, types, workload)
    except duckdb.Error as error:
        print(error, file=sys.stderr)
        return False
    pairs = zip(want, got, strict=True)
    return all(math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) else a == b for a, b in pairs)


def check(workload: str, data: Path, result: Path) -> bool:
    # A child inherits its parent's peak memory, so the check gets a process of its own.
    code = "import compare, sys; from pathlib import Path; " \
           "sys.exit(not compare.is_correct(sys.argv[1], *map(Path, sys.argv[2:])))"
    command = [sys.executable, "-B", "-c", code, workload, str(data), str(result)]
    return not subprocess.run(command, cwd=peers.HERE, check=False).returncode


def run(workload: str, args: argparse.Namespace) -> dict[str, Any]:
    row: dict[str, Any] = {"workload": workload}
    is_timed = not (args.streaming or args.check_only)
    commands = {peer: [sys.executable, peers.__file__, peer] for peer in peers.peers_of(workload) if is_timed}
    commands |= {"runner": [args.runner]} if args.runner else {}
    runs = 0 if args.streaming else 1 + args.warm
    for path in peers.input_files(workload, args.data):
        subprocess.run(["cat", path], stdout=subprocess.DEVNULL, check=True)  # Into the page cache.
    measured: dict[str, list[tuple[float, int]]] = {}
    # The engines take turns, so that a slow spell of the machine falls on all.
    for _, (name, command) in itertools.product(range(args.rounds if is_timed else 1), commands.items()):
        with tempfile.TemporaryDirectory() as scratch:
            result = result_in(scratch, workload)
            figures = measure(command, workload, args.data, result, runs)
            if figures:
                measured.setdefault(name, []).append(figures)
            elif name != "runner":
                sys.exit(f"{name} failed on {workload}, so there is nothing fair to compare with")
            if name == "runner" and not (figures and "correct" in row):
                row["correct"] = bool(figures) and check(workload, args.data, result)
    row["seconds"] = {name: statistics.median(seconds for seconds, _ in own) for name, own in measured.items()}
    row["mib"] = {name: max(mib for _, mib in own) for name, own in measured.items()}
    timed = [row["seconds"][peer] for peer in PEERS if peer in measured]
    if timed and row.get("correct"):
        row["ratio"] = row["seconds"]["runner"] / min(timed)
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve(), help="folder written by make_data.py")
    parser.add_argument("--runner", help="executable that takes WORKLOAD DATA RESULT RUNS")
    parser.add_argument("--only", help="comma-separated suites or workloads, such as tpch,join/big")
    parser.add_argument("--rounds", type=int, default=3, help="fresh processes for each engine; the median counts")
    parser.add_argument("--warm", type=int, default=0, help="time this many runs after the first, and not the first")
    parser.add_argument("--check-only", action="store_true", help="check answers, time no peer")
    parser.add_argument("--streaming", action="store_true", help="as --check-only, but from files to a file (RUNS = 0)")
    parser.add_argument("--json", type=Path, help="also write every figure here")
    args = parser.parse_args()
    chosen = chosen_workloads(parser, args.only)

    engines = [*PEERS, "runner"]
    print(f"{'seconds (peak MiB)':22}" + "".join(f"{name:>16}" for name in engines) + "  runner/fastest")
    rows = []
    for workload in chosen:
        rows.append(row := run(workload, args))
        cells = [f"{row['seconds'][e]:.3f} ({row['mib'][e]})" if e in row["seconds"] else "-" for e in engines]
        checked = {True: "correct", False: "WRONG", None: ""}[row.get("correct")]
        verdict = f"{row['ratio']:.2f}" if "ratio" in row else checked
        print(f"{workload:22}" + "".join(f"{cell:>16}" for cell in cells) + f"  {verdict}", flush=True)
    for suite in dict.fromkeys(w.split("/")[0] for w in chosen):
        if ratios := [row["ratio"] for row in rows if "ratio" in row and row["workload"].startswith(f"{suite}/")]:
            print(f"{suite}: geometric mean {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
    if args.json:
        args.json.write_text(json.dumps(rows, indent=1))
    return int(any(row.get("correct") is False for row in rows))


if __name__ == "__main__":
    sys.exit(main())
