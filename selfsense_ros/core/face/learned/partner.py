"""What is concluded about one face in view."""

from collections import deque
from itertools import compress

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.face.expressions import Expression
from selfsense_ros.core.face.learned.motor_evidence import MotorEvidence
from selfsense_ros.core.face.learned.timing import Delay, DelayEstimator
from selfsense_ros.core.face.learned.tracking import FaceObservation
from selfsense_ros.core.mirror.results import NO_MOTION, Recognition, Verdict
from selfsense_ros.core.mirror.settings import MirrorTestSettings
from selfsense_ros.core.model import Model

LEAST_EXPRESSIONS = 3
LONGEST_PAUSE = 3
OPPOSED = -7.0
"""A motor's log odds of following, below which `self` is refused."""
SURPRISE = -1.0
"""A loss of log evidence that withdraws a verdict at once."""
FOLLOWING, COPYING = 0.75, 0.62
"""Correlations above which a delay counts, and is named of a known stranger."""


class FacePartner:
    def __init__(self, model: Model, settings: MirrorTestSettings) -> None:
        arrays = model.arrays
        self._joint_names, self._settings = model.joint_names, settings
        self.evidence = MotorEvidence(arrays, settings.error_rate)
        weights = arrays["reading_slope"] / (np.square(arrays["reading_noise"]) + 0.04)
        self._delay_estimator = DelayEstimator(arrays["responses_s"], weights)
        self._delay = Delay(0.0, 0.0)
        self._verdict: Verdict = "undecided"
        self._count = self._still = 0
        self.mark_colours: deque[Array] = deque(maxlen=4)

    @property
    def is_gone(self) -> bool:
        """A stranger may pause, but a mirror never does."""
        return self._still >= (1 if self._verdict in ("self", "twin") else LONGEST_PAUSE)

    def pause(self, expression: Expression) -> None:
        self._still += self.evidence.is_telling(expression.after.pose - expression.before.pose)

    def weigh(self, capital: float, expression: Expression, seen: FaceObservation) -> None:
        self.evidence.add(capital, expression.before.pose, expression.after.pose, seen.ends)
        self._delay = self._delay_estimator.step(expression, seen.times_s, seen.readings)
        self._count, self._still = self._count + 1, 0

    def conclude(self) -> Recognition:
        evidence = self.evidence
        self._verdict, reason = self._decide()
        p_self = evidence.p_self(self._verdict, bool(evidence.sideways.any()))
        figures = {"evidence": float(evidence.logs.max()), "delay_s": self._delay.seconds}
        return Recognition(self._verdict, p_self, reason, figures=figures)

    def _decide(self) -> tuple[Verdict, str]:
        evidence, standing = self.evidence, self._verdict
        if not self._count:
            return "undecided", NO_MOTION
        if self._count < LEAST_EXPRESSIONS:
            return "undecided", "Something moves; I need more expressions."
        if objection := self._objection():
            return "other", objection
        if evidence.gains[evidence.view] < SURPRISE:
            return "undecided", "Its last expression was not mine."
        opposed = evidence.motors[evidence.view].min() < OPPOSED
        if not evidence.accepts(standing) or opposed or self._delay.correlation < FOLLOWING:
            return "undecided", "The evidence is not yet enough either way."
        if standing not in ("self", "twin") and (unconfirmed := self._names(evidence.awaited)):
            return "undecided", f"I have yet to see it follow my {unconfirmed}."
        sideways = self._names(evidence.sideways)
        verdict = evidence.mirror_or_twin(standing, bool(sideways))
        if verdict == "self" and not sideways:
            return verdict, (
                "It moves as I do, when I do. No motor of mine moves sideways, "
                "so I can't tell a mirror from a twin with the same commands."
            )
        return verdict, {
            "self": f"It moves as I do, when I do, and mirrors my {sideways}.",
            "twin": f"It moves as I do, but unlike a mirror it reverses my {sideways}.",
            "undecided": "It is me or my twin; a sideways move would tell.",
        }[verdict]

    def _objection(self) -> str | None:
        evidence, delay = self.evidence, self._delay
        # A copy that is far out of step is read less well.
        copies = delay.correlation >= (COPYING if self._verdict == "other" else FOLLOWING)
        if copies and abs(delay.seconds) > self._settings.latest_s + 1e-6:
            when = f"{abs(delay.seconds):.2f} s {'later' if delay.seconds > 0 else 'earlier'}"
            return f"It copies me with a delay: {when} than my mirror did."
        opposed = evidence.motors < OPPOSED
        if (evidence.rejects(self._verdict) | opposed.any(axis=1)).all():
            if delay.correlation >= FOLLOWING and opposed[evidence.view].any():
                return f"It goes the other way from my {self._names(opposed[evidence.view])}."
            return "Its movements do not follow mine."
        return None

    def _names(self, motors: Array) -> str:
        return " and ".join(compress(self._joint_names, motors))
