#!/usr/bin/env python3
"""Draws what `cargo bench --bench join_strategies` last measured: join_chart.py target/criterion > chart.svg."""

import json
import math
import sys
from pathlib import Path

OWN_CHOICE = "OptimizerChooses"
COLOURS = {
    "BroadcastHashFirst": "#9ecae1",
    "BroadcastHashSecond": "#2171b5",
    "RepartitionHashFirst": "#fdbe85",
    "RepartitionHashSecond": "#d94701",
    "RepartitionSortMerge": "#41ab5d",
}
PROPERTIES = ["build_rows", "key_type", "match_rate", "skew", "sorted"]
LEFT, PLOT_WIDTH, TOP, LINE = 170, 520, 70, 20
TICKS_MS = [2, 5, 10, 20, 50, 100, 200, 500]


def milliseconds(folder: Path) -> float:
    return float(json.loads((folder / "new" / "estimates.json").read_text())["median"]["point_estimate"]) / 1e6


def points(results: Path) -> list[tuple[str, dict[str, float]]]:
    """Each point's label, and the time of each hint there."""
    found = []
    for varied in PROPERTIES:
        names = [folder.name for folder in (results / varied / OWN_CHOICE).iterdir() if folder.name != "report"]
        for name in sorted(names, key=lambda name: (name.isdigit() and len(name), name)):
            times = {hint: milliseconds(results / varied / hint / name) for hint in [OWN_CHOICE, *COLOURS]}
            found.append((f"{varied.replace('_', ' ')} {name}", times))
    return found


def x_of(time: float) -> str:
    return f"{LEFT + PLOT_WIDTH * math.log(time / TICKS_MS[0], TICKS_MS[-1] / TICKS_MS[0]):.1f}"


def mark(hint: str, x: object, y: int) -> str:
    if hint == OWN_CHOICE:
        return f'<circle cx="{x}" cy="{y}" r="7" fill="none" stroke="black" stroke-width="1.5"/>'
    return f'<circle cx="{x}" cy="{y}" r="4" fill="{COLOURS[hint]}"/>'


def text(words: str, x: object, y: int, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{words}</text>'


def main() -> None:
    measured = points(Path(sys.argv[1]))
    bottom, right = TOP + LINE * len(measured), LEFT + PLOT_WIDTH
    size = f'width="{right + 110}" height="{bottom + 20}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>', text("own / best", right + 100, TOP - LINE, "end"))
    for number, hint in enumerate([*COLOURS, OWN_CHOICE]):
        x, y = LEFT + 180 * (number // 2), 14 + LINE * (number % 2)
        print(mark(hint, x, y), text("no hint" if hint == OWN_CHOICE else hint, x + 12, y))
    for tick in TICKS_MS:
        print(f'<path d="M{x_of(tick)} {TOP - 10}V{bottom - 10}" stroke="#ddd"/>')
        print(text(f"{tick} ms", x_of(tick), bottom, "middle"))
    for number, (label, times) in enumerate(measured):
        y, ratio = TOP + LINE * number, times[OWN_CHOICE] / min(times[hint] for hint in COLOURS)
        print(text(label, LEFT - 14, y, "end"), text(f"{ratio:.2f}", right + 100, y, "end"))
        print(*(mark(hint, x_of(time), y) for hint, time in times.items()))
    print("</svg>")


if __name__ == "__main__":
    main()
