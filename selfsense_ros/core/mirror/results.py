"""What the mirror test concludes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from selfsense_ros.core.arrays import Image, Mask

Verdict = Literal["self", "twin", "other", "undecided"]
SHOWN = (96, 96)
"""The size of the seen and imagined faces."""
STALE_S = 12.0
"""A verdict lapses after this long without a movement."""
NO_MOTION = "Nothing in the picture moves when I do."


@dataclass(frozen=True)
class Recognition:
    verdict: Verdict
    p_self: float
    reason: str
    expressions: int = 0
    """How many expressions or gestures it took to reach this verdict; so far, while undecided."""
    stamp_ns: int = 0
    """Of the frame in which the latest expression was judged."""
    seen: Image | None = None
    imagined: Image | None = None
    """The face in that frame, and the face that the robot expected there."""
    seen_mark: Mask | None = None
    """Where in `seen` there is a mark; None without one."""
    mark_mask: Mask | None = None
    """At the frame's size; None without a mark."""
    reflection_mask: Mask | None = None
    """The whole body's mirror image, at the frame's size, while the verdict is `self`."""
    figures: dict[str, float] = field(default_factory=dict)
    """The method's own quantities."""

    @property
    def marked(self) -> bool:
        return self.mark_mask is not None

    @property
    def confidence(self) -> str:
        """For people to read. Beside any verdict but `self`, a percentage would mislead."""
        return f"{min(self.p_self, 0.9999):.2%}" if self.verdict == "self" else ""

    def following(self, previous: "Recognition", count: int, stamp_ns: int) -> "Recognition":
        """As the conclusion after `count` movements."""
        stands = self.verdict == previous.verdict != "undecided"
        return replace(
            self, expressions=previous.expressions if stands else count, stamp_ns=stamp_ns
        )

    def summary(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("verdict", "p_self", "expressions", "reason")
        }


def foremost(results: Mapping[int, Recognition]) -> int:
    """Whose verdict stands for the picture. A figure that may yet be the robot comes second."""

    def rank(number: int) -> tuple[int, float]:
        result = results[number]
        place = {"self": 5, "twin": 3, "other": 1, "undecided": 2}[result.verdict]
        if result.verdict == "undecided" and result.p_self > 0.1:
            place = 4
        return place * (result.reason != NO_MOTION), result.p_self

    return max(results, key=rank)
