#!/usr/bin/env python3
"""Draws the join benchmark's output: cargo bench --bench join_strategies | join_chart.py > chart.svg."""

import math
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

COLOURS = {
    "BroadcastHashFirst": "#9ecae1",
    "BroadcastHashSecond": "#2171b5",
    "RepartitionHashFirst": "#fdbe85",
    "RepartitionHashSecond": "#d94701",
    "RepartitionSortMerge": "#41ab5d",
}
LEFT, PLOT_WIDTH, TOP, LINE = 170, 500, 70, 20
TICKS = [0.7, 1, 1.5, 2, 3, 5, 10, 20]


@dataclass
class Point:
    over_own_choice: dict[str, float] = field(default_factory=dict)
    own_milliseconds: list[float] = field(default_factory=list)


def points(lines: Iterable[str]) -> dict[str, Point]:
    found: dict[str, Point] = defaultdict(Point)
    for line in lines:
        match line.split():
            case ["paired", varied, value, hint, ratio, "times", own, "ms"]:
                point = found[f"{varied.replace('_', ' ')} {value}"]
                point.over_own_choice[hint] = float(ratio)
                point.own_milliseconds.append(float(own))
    return found


def x_of(ratio: float) -> str:
    return f"{LEFT + PLOT_WIDTH * math.log(ratio / TICKS[0], TICKS[-1] / TICKS[0]):.1f}"


def mark(hint: str, x: object, y: int) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4" fill="{COLOURS[hint]}"/>'


def text(words: str, x: object, y: int, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}">{words}</text>'


def main() -> None:
    measured = points(sys.stdin)
    bottom, right = TOP + LINE * len(measured), LEFT + PLOT_WIDTH
    size = f'width="{right + 170}" height="{bottom + 40}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>')
    print(text("no hint", right + 70, TOP - LINE, "end"), text("over the best", right + 160, TOP - LINE, "end"))
    print(text("A hint's time over the time with no hint", LEFT + PLOT_WIDTH // 2, bottom + LINE, "middle"))
    for number, hint in enumerate(COLOURS):
        x, y = LEFT + 180 * (number // 2), 14 + LINE * (number % 2)
        print(mark(hint, x, y), text(hint, x + 12, y))
    for tick in TICKS:
        print(f'<path d="M{x_of(tick)} {TOP - 10}V{bottom - 10}" stroke="{"black" if tick == 1 else "#ddd"}"/>')
        print(text(str(tick), x_of(tick), bottom, "middle"))
    for number, (label, point) in enumerate(measured.items()):
        y, own = TOP + LINE * number, statistics.median(point.own_milliseconds)
        print(text(label, LEFT - 14, y, "end"), text(f"{own:.0f} ms", right + 70, y, "end"))
        print(text(f"{1 / min(point.over_own_choice.values()):.2f}", right + 160, y, "end"))
        print(*(mark(hint, x_of(ratio), y) for hint, ratio in point.over_own_choice.items()))
    print("</svg>")


if __name__ == "__main__":
    main()
