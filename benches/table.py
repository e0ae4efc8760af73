"""Figures as Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import median


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], words: int) -> str:
    """The first `words` columns hold words, and the others numbers."""
    rule = ["---"] * words + ["--:"] * (len(headings) - words)
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def spread(values: Iterable[float]) -> str:
    """The median, and the range where that shows."""
    ordered = sorted(values)
    digits = 1 if ordered[0] < 20 and any(value % 1 for value in ordered) else 0
    least, middle, most = (f"{value:,.{digits}f}" for value in (ordered[0], median(ordered), ordered[-1]))
    return middle if least == most else f"{middle} ({least}–{most})"
