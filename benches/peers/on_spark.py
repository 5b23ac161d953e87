#!/usr/bin/env python3
"""Times a runner on the Spark that ARROWSET_SPARK_MASTER names, beside Spark SQL, and checks its answers."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import compare
import peers

# Each engine runs it once before the clock starts, so that its JVMs have loaded their classes.
WARM_UP = "tpch/q3"


def time_runner(runner: str, workloads: list[str], data: Path, results: str) -> tuple[list[float], list[int]]:
    """The seconds of each workload, and the bytes that it handed to Spark."""
    command = [runner, ",".join([WARM_UP, *workloads]), str(data), results, "0"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    exchanged = [int(line.split()[1]) for line in done.stderr.splitlines() if line.startswith("exchanged")]
    return [float(seconds) for seconds in done.stdout.split()][1:], exchanged[1:]


def time_spark_sql(workloads: list[str], data: Path, results: str) -> list[float]:
    from pyspark.sql import SparkSession

    # As much memory as a worker of ours has with its executor.
    builder = SparkSession.builder.master(os.environ["ARROWSET_SPARK_MASTER"]).config("spark.executor.memory", "5g")
    spark = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    for table in peers.TPCH_TABLES:
        spark.read.parquet(f"file://{data}/{table}.parquet").createOrReplaceTempView(table)

    def seconds_of(workload: str) -> float:
        started = time.perf_counter()
        spark.sql(peers.QUERIES[workload]).write.mode("overwrite").parquet(f"file://{results}/sql")
        return time.perf_counter() - started

    seconds = [seconds_of(workload) for workload in [WARM_UP, *workloads]][1:]
    spark.stop()
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve(), help="folder written by make_data.py")
    parser.add_argument("--runner", required=True, help="built with the feature `cluster`")
    parser.add_argument("--only", default="tpch", help="comma-separated suites or workloads")
    parser.add_argument("--check-only", action="store_true", help="leave Spark SQL out")
    args = parser.parse_args()
    workloads = compare.chosen_workloads(parser, args.only)

    with tempfile.TemporaryDirectory() as results:
        ours, exchanged = time_runner(args.runner, workloads, args.data, results)
        theirs = [0.0] * len(ours) if args.check_only else time_spark_sql(workloads, args.data, results)
        correct = [compare.is_correct(own, args.data, Path(results, f"{own}.parquet")) for own in workloads]
    print(f"{'':22}{'Spark SQL':>10}{'runner':>10}{'MB':>10}")
    for workload, sql, own, sent, is_correct in zip(workloads, theirs, ours, exchanged, correct, strict=True):
        print(f"{workload:22}{sql:10.1f}{own:10.2f}{sent / 1e6:10.1f}  {'correct' if is_correct else 'WRONG'}")
    print(f"{'all':22}{sum(theirs):10.1f}{sum(ours):10.2f}{sum(exchanged) / 1e6:10.1f}")
    return int(not all(correct))


if __name__ == "__main__":
    sys.exit(main())
