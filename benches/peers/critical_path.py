#!/usr/bin/env python3
"""Reports the speed-up on many cores that each workload's critical path allows. That is a bound, not a measurement."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from compare import chosen_workloads, result_in


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder written by make_data.py")
    parser.add_argument("--runner", required=True)
    parser.add_argument("--only", default="tpch,clickbench", help="comma-separated suites or workloads, without loops")
    parser.add_argument("--threads", type=int, default=64)
    args = parser.parse_args()

    print(f"{'seconds':22}{'work':>10}{'path':>10}{'bound':>8}")
    suites: dict[str, list[float]] = {}
    for workload in chosen_workloads(parser, args.only):
        with tempfile.TemporaryDirectory() as scratch:
            command = [args.runner, workload, args.data, result_in(scratch, workload), "2", str(args.threads)]
            work, path = map(float, subprocess.check_output(command).split()[-2:])
        bound = min(work / path, args.threads)
        suites.setdefault(workload.split("/")[0], []).append(bound)
        print(f"{workload:22}{work:10.4f}{path:10.4f}{bound:8.1f}", flush=True)
    for suite, bounds in suites.items():
        print(f"{suite}: geometric mean {statistics.geometric_mean(bounds):.1f}, worst {min(bounds):.1f}")


if __name__ == "__main__":
    main()
