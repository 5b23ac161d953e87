#!/usr/bin/env python3
"""Measures what a runner gains from all cores, beside what the machine gives to processes that share nothing."""

import argparse
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare import chosen_workloads, measure, result_in

SECONDS_PER_PROCESS = 0.6


def seconds(args: argparse.Namespace, workload: str, threads: int, runs: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["env", f"ARROWSET_THREADS={threads}", args.runner]
        figures = measure(command, workload, args.data, result_in(scratch, workload), runs)
    return figures[0] if figures else sys.exit(f"the runner failed on {workload}")


def gains(args: argparse.Namespace, workload: str, cores: int) -> tuple[float, float]:
    """Work done per second over one thread's: by a thread on each core, and by a one-thread process on each core."""
    runs = 1 + max(2, round(SECONDS_PER_PROCESS / seconds(args, workload, 1, 2)))
    by_threads, by_processes = [], []
    for _ in range(args.rounds):
        # One thread's turn lies between the other two, so that the machine drifts least within each ratio.
        together = seconds(args, workload, cores, runs)
        alone = seconds(args, workload, 1, runs)
        with ThreadPoolExecutor(cores) as pool:
            apart = list(pool.map(lambda _: seconds(args, workload, 1, runs), range(cores)))
        by_threads.append(alone / together)
        by_processes.append(sum(alone / time for time in apart))
    return statistics.median(by_threads), statistics.median(by_processes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder written by make_data.py")
    parser.add_argument("--runner", required=True, help="executable that takes WORKLOAD DATA RESULT RUNS")
    parser.add_argument("--only", help="comma-separated suites or workloads, such as tpch,join/big")
    parser.add_argument("--rounds", type=int, default=3)
    args, cores = parser.parse_args(), len(os.sched_getaffinity(0))

    print(f"{f'gain from {cores}':22}{'threads':>10}{'processes':>10}")
    suites: dict[str, list[tuple[float, float]]] = {}
    for workload in chosen_workloads(parser, args.only):
        pair = gains(args, workload, cores)
        suites.setdefault(workload.split("/")[0], []).append(pair)
        print(f"{workload:22}{pair[0]:10.2f}{pair[1]:10.2f}", flush=True)
    suites["all"] = [pair for pairs in suites.values() for pair in pairs]
    for suite, pairs in suites.items():
        means = [statistics.geometric_mean(column) for column in zip(*pairs, strict=True)]
        print(f"{suite + ', geom. mean':22}{means[0]:10.2f}{means[1]:10.2f}")


if __name__ == "__main__":
    main()
