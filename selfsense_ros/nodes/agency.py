"""The fourth body stage as a node."""

from typing import Any

import numpy as np

from selfsense_ros.core.body.agency import AgencyJudge
from selfsense_ros.core.body.results import GRID_SHAPE, Calibration, Residual
from selfsense_ros.io.body_messages import result_message, to_residual
from selfsense_ros.io.messages import live_message
from selfsense_ros.nodes.base import SelfsenseNode
from selfsense_ros.nodes.kept_model import keep_model
from selfsense_ros.nodes.topics import AGENCY, KEPT_MODEL, MODEL, RESIDUAL

WATCH_PERIOD_S = 0.25


def unjudged(stamp_ns: int, reason: str) -> Residual:
    cells = np.zeros(GRID_SHAPE, np.float32)
    return Residual(stamp_ns, False, reason, cells, 0.0, 0.0, Calibration(0.0, 0.0, 0.0, 0.0))


class AgencyNode(SelfsenseNode):
    """Gives a verdict on every frame. While no frames come, it says that it can't judge."""

    takes = (RESIDUAL, MODEL)
    gives = (AGENCY, KEPT_MODEL)

    def __init__(self, **options: Any) -> None:
        super().__init__("agency", **options)
        self._judge = AgencyJudge()
        self._verdict = ""
        self._frame_id = ""
        self._residuals = self.subscribe(RESIDUAL, self._on_residual)
        self.every(WATCH_PERIOD_S, self._watch)
        keep_model(self)

    def health(self) -> dict[str, str]:
        return {"verdict": self._verdict}

    def _on_residual(self, message: Any) -> None:
        self._frame_id = message.header.frame_id
        self._give_verdict(to_residual(message))

    def _watch(self) -> None:
        if not self._residuals.received or self._residuals.silent_s > self.common.silence_s:
            reason = f"no frames arrive on {self._residuals.name}; see /diagnostics"
            self._give_verdict(unjudged(self.now_ns(), reason))

    def _give_verdict(self, residual: Residual) -> None:
        agency = self._judge.step(residual)
        self.publish(AGENCY, result_message(live_message, agency, self._frame_id))
        self._verdict = agency.reason or ("external" if agency.external else "self")


NODE = AgencyNode
