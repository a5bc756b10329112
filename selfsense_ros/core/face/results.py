"""What the mirror test concludes, and the interface that both methods stand behind."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.face.expressions import Expression

Verdict: TypeAlias = Literal["self", "twin", "other", "undecided"]
SHOWN = (96, 96)
"""The size of the seen and imagined faces."""


@dataclass(frozen=True)
class Recognition:
    verdict: Verdict
    p_self: float
    reason: str
    expressions: int = 0
    """How many it took to reach this verdict; while undecided, how many there have been."""
    stamp_ns: int = 0
    """Of the frame in which the latest expression was judged."""
    seen: Image | None = None
    imagined: Image | None = None
    """The face in that frame, and the face that the robot expected there."""
    seen_mark: Mask | None = None
    """Where in `seen` there is a mark; None without one."""
    mark_mask: Mask | None = None
    """At the frame's size; None without a mark."""
    figures: dict[str, float] = field(default_factory=dict)
    """The method's own quantities."""

    @property
    def marked(self) -> bool:
        return self.mark_mask is not None

    def summary(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("verdict", "p_self", "expressions", "reason")
        }


class Judge(Protocol):
    """One test, from its first expression. Poses run from -1 to 1."""

    def step(self, expression: Expression) -> Recognition: ...

    def next_pose(self, pose: Array, rng: np.random.Generator) -> Array: ...
