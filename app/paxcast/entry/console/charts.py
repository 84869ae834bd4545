"""Figures in plotly's JSON form, which the page's script draws."""

from collections.abc import Iterable
from html import escape
from typing import Any

Figure = dict[str, Any]
Trace = dict[str, Any]

INK, MUTED, FAINT, GRID = "#16212e", "#5b6776", "#aab4c0", "#e8ecf1"
BLUE, ORANGE, GREEN, PURPLE, RED = "#1f5fbf", "#c2570c", "#1b7f5c", "#7a4fb5", "#b42318"
PALETTE = [BLUE, ORANGE, GREEN, PURPLE, MUTED, "#b8860b", "#0e8aa3"]
DAY = 86_400_000  # on an axis of dates, which counts milliseconds
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def line(name: str, points: Iterable[tuple[object, float | None]], color: str | None = None, **style: Any) -> Trace:
    """`style` is plotly's, for the trace; but `width` and `dash` are for its line."""
    stroke = {"color": color, "width": style.pop("width", 2), "dash": style.pop("dash", "solid")}
    return _trace(name, points) | {"type": "scatter", "mode": "lines", "line": stroke} | style


def dotted(name: str, points: Iterable[tuple[object, float | None]], color: str | None = None, **style: Any) -> Trace:
    """A line with a dot at each point."""
    return line(name, points, color, mode="lines+markers", marker={"size": 6}, **style)


def bars(name: str, points: Iterable[tuple[object, float | None]], color: str | None = None) -> Trace:
    return _trace(name, points) | {"type": "bar", "marker": {"color": color}}


def heat_map(columns: Iterable[object], rows: Iterable[str], values: list[list[float]], about: str) -> Trace:
    scale = {"colorscale": [[0, "#f2f6fd"], [0.5, "#6b9be0"], [1, "#153e7e"]], "zmin": 0, "xgap": 2, "ygap": 2}
    bar = {"colorbar": {"thickness": 10, "outlinewidth": 0}, "zhoverformat": ".2f"}
    cells = {"x": list(columns), "y": list(map(_plain, rows)), "z": values}
    return {"type": "heatmap", "name": _plain(about)} | cells | scale | bar


def _trace(name: str, points: Iterable[tuple[object, float | None]]) -> Trace:
    pairs = list(points)
    return {"name": _plain(name), "x": [x for x, _ in pairs], "y": [y for _, y in pairs]}


def axis(title: str, numbers: str | None = None, **style: Any) -> dict[str, Any]:
    """`numbers` is a d3 format, for the figures that hovering shows; ticks drop its trailing zeros."""
    formats = {"hoverformat": numbers, "tickformat": f"{numbers[:-1]}~{numbers[-1]}"} if numbers else {}
    look = {"gridcolor": GRID, "zerolinecolor": FAINT, "automargin": True, "ticklabelstandoff": 4, "fixedrange": True}
    return {"title": {"text": _plain(title), "standoff": 8, "font": {"size": 12}}} | look | formats | style


def figure(traces: list[Trace], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    look = {
        "xaxis": {"showgrid": False} | x | {"zeroline": False},
        "yaxis": {"rangemode": "tozero"} | y,
        "colorway": PALETTE,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": MUTED},
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "x unified",
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": look | layout}


def _plain(text: str) -> str:
    """Plotly would read tags in a label."""
    return escape(text, quote=False)
