"""How long jobs tell a front end where they are."""

from collections.abc import Callable

type Progress = Callable[[str, float], None]
"""Called with the name of a step and the share of it that is done, from 0 to 1."""


def silent(step: str, done: float) -> None:
    """Report nothing."""
