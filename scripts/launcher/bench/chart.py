"""Draws a scenario's results as an SVG bar chart."""

from html import escape
from typing import Any

_WIDTH, _LABELS, _FIGURES = 640, 140, 90
_TOP, _ROW, _BAR = 34, 26, 18
_OURS, _OTHERS, _INK = "#1f6feb", "#afb8c1", "#24292f"


def bar_chart(report: dict[str, Any]) -> str:
    """`report` is what --json prints. A bar is a variant's median, and a tick one of its runs."""
    results = report["results"]
    longest = max(max(result["runs"]) for result in results.values())
    scale = (_WIDTH - _LABELS - _FIGURES) / longest
    height = _TOP + _ROW * len(results) + 6
    count = len(next(iter(results.values()))["runs"])
    title = escape(
        f"{report['scenario']}: seconds, " + (f"median of {count}" if count > 1 else "one run")
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" role="img"'
        f' font-family="sans-serif" font-size="13" fill="{_INK}">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LABELS}" y="20" font-weight="bold">{title}</text>',
    ]
    for row, (name, result) in enumerate(results.items()):
        parts += _bar(_TOP + _ROW * row, name, result, scale)
    return "\n".join([*parts, "</svg>\n"])


def _bar(top: int, name: str, result: dict[str, Any], scale: float) -> list[str]:
    colour = _OURS if name.startswith("stripeline") else _OTHERS
    seconds, baseline = result["seconds"], top + _BAR - 4
    figure = f"{seconds:.2f}" if seconds >= 1 else f"{seconds:.3g}"
    ends = [_LABELS + scale * run for run in result["runs"]]
    ticks = "".join(f"M{end:.1f} {top + 5}v{_BAR - 10}" for end in ends)
    return [
        f'<text x="{_LABELS - 8}" y="{baseline}" text-anchor="end">{escape(name)}</text>',
        f'<rect x="{_LABELS}" y="{top}" width="{scale * seconds:.1f}" height="{_BAR}"'
        f' fill="{colour}"/>',
        f'<path d="{ticks}" stroke="{_INK}"/>',
        f'<text x="{max(ends) + 8:.1f}" y="{baseline}">{figure}</text>',
    ]
