"""What the two mirror demos share."""

from typing import Any

import click
from rclpy.parameter import Parameter

from selfsense_ros.core.mirror.results import Recognition
from selfsense_ros.nodes.composition import Composition
from selfsense_ros.report.mirror import MirrorReport


def play_act(
    live: Composition,
    test: Any,
    report: MirrorReport,
    title: str,
    changes: dict[str, Any],
    steps: int,
) -> None:
    """Change the scene and print each verdict. The test is not told."""
    click.echo(f"\n{title}:")
    live.nodes["simulator"].set_parameters([Parameter(n, value=v) for n, v in changes.items()])
    report.begin_act(title)
    for _ in range(steps):
        result = _next_result(live, test)
        report.add(result)
        click.echo(f"  {result.verdict:<9} {result.confidence:>6}  {result.reason}")


def _next_result(live: Composition, test: Any) -> Recognition:
    stamp_ns = test.conclusion.stamp_ns
    live.spin_until(lambda: test.conclusion.stamp_ns > stamp_ns)
    return test.conclusion
