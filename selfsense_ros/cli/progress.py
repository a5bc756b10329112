"""What commands show: progress and warnings on standard error, results on standard output."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import click
import rich.progress
from rich.console import Console

from selfsense_ros.cli.main import printable
from selfsense_ros.core.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for each step on a terminal; elsewhere, a line as each step starts."""
    bars = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=False,
    )
    tasks: dict[str, rich.progress.TaskID] = {}
    on_terminal = sys.stderr.isatty()

    def show(step: str, done: float) -> None:
        if step not in tasks:
            for earlier in tasks.values():
                bars.update(earlier, completed=1)
            tasks[step] = bars.add_task(printable(step), total=1)
            if on_terminal:
                bars.start()
            else:
                click.echo(f"{printable(step)}...", err=True)
        bars.update(tasks[step], completed=done)

    try:
        yield show
        for task in tasks.values():
            bars.update(task, completed=1)
    finally:
        if bars.live.is_started:
            bars.stop()


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        # Through sys.stderr, which rich redirects so that lines appear above its bars.
        print(f"warning: {printable(warning)}", file=sys.stderr)


def print_facts(facts: Mapping[str, str]) -> None:
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        click.echo(f"{printable(name):<{width}}  {printable(value)}")
