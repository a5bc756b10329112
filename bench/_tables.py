"""Prints the Markdown tables of docs/results.md, a row at a time."""

import math
from collections.abc import Mapping
from numbers import Real

import click

Figures = Mapping[str, float | str]


class Table:
    def __init__(self, title: str, columns: Mapping[str, str]) -> None:
        """`columns` gives each figure's name and its format, such as "{:.1f} s"."""
        self._columns = columns
        self._least: dict[str, float] = {}
        self._most: dict[str, float] = {}
        click.echo()
        _print_row(title, *(name[0].upper() + name[1:] for name in columns))
        click.echo("|---|" + "--:|" * len(columns))

    def targets(
        self,
        least: Mapping[str, float] | None = None,
        most: Mapping[str, float] | None = None,
        title: str = "Target",
    ) -> None:
        """Prints a row of targets, which hold for the rows below it."""
        self._least, self._most = dict(least or {}), dict(most or {})
        cells = {
            name: sign + self._columns[name].format(limit)
            for sign, limits in (("≥", self._least), ("≤", self._most))
            for name, limit in limits.items()
            if name in self._columns
        }
        _print_row(f"*{title}*", *(cells.get(name, "") for name in self._columns))

    def add(self, title: str, figures: Figures, most: Mapping[str, float] | None = None) -> None:
        """Misses are bold; `most` is for this row alone. Other figures go to standard error."""
        most = self._most | dict(most or {})
        _print_row(
            title, *(self._cell(name, figures.get(name, ""), most) for name in self._columns)
        )
        if others := [
            f"{name} {value:.4g}" if isinstance(value, Real) else f"{name} {value}"
            for name, value in figures.items()
            if name not in self._columns
        ]:
            click.echo(f"{title}: {', '.join(others)}", err=True)

    def refused(self, title: str, error: Exception) -> None:
        self.add(title, {next(iter(self._columns)): "**Refused**", "because": str(error)})

    def _cell(self, name: str, value: float | str, most: Mapping[str, float]) -> str:
        if isinstance(value, str):
            return value
        text = self._columns[name].format(value)
        met = self._least.get(name, -math.inf) <= value <= most.get(name, math.inf)
        return text if met else f"**{text}**"


def _print_row(*cells: str) -> None:
    click.echo(f"| {' | '.join(cells)} |")
