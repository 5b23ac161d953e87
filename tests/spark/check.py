"""Runs program.rs on Spark, and compares with one machine: check.py PROGRAM [CHECK..]. `.ci/with-spark` starts Spark.

A check is `operators`, `analysis`, `control`, `tables`, `failure`, `errors`, a number of kills, or a URL in a store
for `tables`. With none it runs all that need no store, with 30 kills.
"""

import math
import os
import random
import select
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = sys.argv[1]
ON_SPARK = dict(os.environ, RUST_BACKTRACE="0")
HERE = {name: value for name, value in ON_SPARK.items() if name != "ARROWSET_SPARK_MASTER"}


def run(name: str, place: str, variables: dict[str, str]) -> tuple[int, str, str]:
    done = subprocess.run(
        [PROGRAM, name, place], env=variables, capture_output=True, text=True, timeout=600, check=False
    )
    return done.returncode, done.stdout, done.stderr


def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="arrowset 'ü' $HOME ")


def check_as_on_one_machine(name: str, root: str) -> None:
    here, there = run(name, f"{root}/here", HERE), run(name, f"{root}/there", ON_SPARK)
    # A worker's standard error goes to Spark's log.
    assert here[:2] == there[:2] and here[0] == 0 and not there[2], f"{name}:\n{here}\n{there}"
    assert not [path for path in Path(root).rglob("*arrowset-*")], "a draft is left"


def check_failure(root: str) -> None:
    here, there = run("fail", root, HERE), run("fail", root, ON_SPARK)
    assert here == there and there[0] == 1 and there[2].count("an unlucky number") == 1, f"{here}\n{there}"
    assert os.listdir(root) == ["calls"] and Path(root, "calls").read_text() == "70000\n" * 2


def check_error(name: str, words: str, **variables: str) -> None:
    with scratch() as root:
        status, output, error = run(name, root, ON_SPARK | variables)
    assert (status, output) == (1, "") and words in error, f"{name}: {status} {output} {error}"


def processes_of_the_cluster() -> dict[str, list[int]]:
    """The executors below the Spark workers that `.ci/with-spark` has started, and our workers below those."""

    def children(parents: list[int]) -> list[int]:
        found = subprocess.run(["pgrep", "-P", ",".join(map(str, parents))], capture_output=True, check=False)
        return [int(pid) for pid in found.stdout.split()]

    executors = children([int(pid) for pid in os.environ["ARROWSET_TEST_SPARK_WORKERS"].split()])
    return {"executor": executors, "worker": children(executors) if executors else []}


def check_kills(root: str, kills: int) -> None:
    def start(variables: dict[str, str]) -> subprocess.Popen[str]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([PROGRAM, "repeat", root], env=variables, text=True, bufsize=1, **pipes)

    rows, expected = start(HERE).communicate("steady\n")[0].splitlines(keepends=True)
    program, draws, hits = start(ON_SPARK), random.Random(1), 0
    assert program.stdout.readline() == rows
    shortest = math.inf
    while hits < kills:
        kind, closure = ("executor", "worker")[hits % 2], ("steady", "random")[hits // 2 % 2]
        started, victims = time.monotonic(), []
        print(closure, file=program.stdin)
        # The first job shows how long one takes. A kill counts only if it comes before the job's line.
        if shortest < math.inf and not select.select([program.stdout], [], [], draws.uniform(0, shortest))[0]:
            victims = processes_of_the_cluster()[kind]
        if victims:
            os.kill(draws.choice(victims), signal.SIGKILL)
            hits += 1
        found, seconds = program.stdout.readline(), time.monotonic() - started
        assert found == expected, f"{kind}, {closure}: {found}"
        shortest = min(shortest, seconds)
        print(f"{kind if victims else 'nothing'} killed, {closure} closure: {seconds:.1f} s", flush=True)
    assert program.communicate() == ("", None) and program.returncode == 0
    assert os.listdir(root) == ["table"]


def check_errors() -> None:
    check_error("differ", "a worker's plan differs from the driver's: it has `Filter value < ")
    check_error("constants", "has other constants")
    check_error("quit", "no such setting here")
    check_error("replace", "is not the file that the driver listed")
    check_error("differ", "there is no `spark-submit`", SPARK_HOME="/nowhere")
    check_error("differ", 'cannot start on the Spark master "none"', ARROWSET_SPARK_MASTER="none")


def main() -> None:
    for check in sys.argv[2:] or ["operators", "analysis", "control", "tables", "failure", "errors", "30"]:
        with scratch() as root:
            if check == "failure":
                check_failure(root)
            elif check == "errors":
                check_errors()
            elif check.isdigit():
                check_kills(root, int(check))
            elif "://" in check:
                check_as_on_one_machine("tables", check)
            else:
                check_as_on_one_machine(check, root)
        print(f"{check}: as on one machine", flush=True)


if __name__ == "__main__":
    main()
