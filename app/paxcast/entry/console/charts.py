"""Charts as geometry, which chart.html draws in SVG. Positions are percentages, so a chart fits any width."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from paxcast.entry.console import formats

TICKS = 6  # the most on an axis, which is what a phone has room for
COLOURS = 8  # as many as the stylesheet has for series of equal rank

Label = Callable[[float], str]


@dataclass(frozen=True)
class Axis:
    title: str
    start: float  # the value at the left, or at the bottom
    end: float
    ticks: dict[float, str]
    label: Label  # for a value that the pointer is on

    def at(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 2)


def scale(
    title: str, values: Iterable[float | None], label: Label = formats.number, *, whole: bool = False, suffix: str = ""
) -> Axis:
    """Round steps from zero to past every value. With the suffix %, the values are shares."""
    known = [0, *(value for value in values if value is not None)]
    rough = max((max(known) - min(known)) / (TICKS - 1) or 1, whole)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= rough)
    steps = range(math.floor(min(known) / step), max(math.ceil(max(known) / step), 1) + 1)
    ticks = {n * step: _tick(n * step * (100 if suffix == "%" else 1)) + suffix for n in steps}
    return Axis(title, min(ticks), max(ticks), ticks, label)


def countdown(most: int) -> Axis:
    """Days before departure, running down to 0 on the right."""
    ticks = {tick: text for tick, text in scale("", [most], whole=True).ticks.items() if tick <= most}
    return Axis(
        "Days before departure", max(most, 1), 0, ticks, lambda lead: formats.counted(int(lead), "day") + " out"
    )


def categories(title: str, names: Sequence[str], most_ticks: int = TICKS + 1) -> Axis:
    """`names` at 0, 1, 2 and so on."""
    every = math.ceil(len(names) / most_ticks) or 1
    ticks = {float(position): name for position, name in enumerate(names) if position % every == 0}
    return Axis(title, -0.5, len(names) - 0.5, ticks, lambda position: names[int(position)])


def colour(rank: int) -> str:
    return f"colour-{rank % COLOURS}" + " dashed" * (rank >= COLOURS)


def _tick(value: float) -> str:
    unit, letter = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e3 else (1, "")
    return f"{value / unit:g}{letter}"


@dataclass(frozen=True)
class Trace:
    """Points are (x, y), or (x, low, high) for a band or whiskers. Those with an unknown y are not drawn."""

    name: str
    shape: Literal["line", "joined", "dots", "bars", "band", "whiskers"]  # joined: dots on a line
    look: str  # the stylesheet's classes
    points: Sequence[tuple[float, *tuple[float | None, ...]]]
    read_out: bool = True

    @property
    def known(self) -> list[list[float]]:
        return [[value or 0 for value in point] for point in self.points if None not in point]


def heights(traces: Iterable[Trace]) -> list[float]:
    return [y for trace in traces for _, *ys in trace.known for y in ys]


@dataclass(frozen=True)
class Chart:
    about: str  # for those who cannot see it
    x: Axis
    y: Axis
    traces: Sequence[Trace]  # the first is drawn on top, and leads the legend

    def placed(self, trace: Trace) -> list[list[float]]:
        """Its points from the top left corner."""
        return [[self.x.at(x), *(round(100 - self.y.at(y), 2) for y in ys)] for x, *ys in trace.known]

    def outline(self, trace: Trace) -> str:
        """A line's points for SVG; a band's go out along its low edge and back along its high one."""
        points = self.placed(trace)
        returning = [(point[0], point[2]) for point in reversed(points) if trace.shape == "band"]
        return " ".join(f"{point[0]},{point[1]}" for point in (*points, *returning))

    @property
    def bar_width(self) -> float:
        return min(70 / abs(self.x.end - self.x.start), 14)

    def legend(self) -> list[Trace]:
        return list({trace.name: trace for trace in self.traces if trace.known}.values())

    def readouts(self) -> list[tuple[float, float, float, str]]:
        """For each x: its position, the left edge and width of the strip that is nearest to it, and its figures."""
        figures = defaultdict(list)
        for trace in self.traces:
            for x, *ys in trace.known if trace.read_out else ():
                figures[x].append(f"{trace.name}: {'–'.join(map(self.y.label, ys))}")
        spots = sorted((self.x.at(x), "\n".join([self.x.label(x), *texts])) for x, texts in figures.items())
        edges = [0, *((left + right) / 2 for (left, _), (right, _) in pairwise(spots)), 100]
        return [(at, edges[n], round(edges[n + 1] - edges[n], 2), text) for n, (at, text) in enumerate(spots)]
