"""The fourth body stage as a node."""

from typing import Any

import numpy as np
from rclpy.duration import Duration
from std_msgs.msg import Bool

from selfsense_ros.core.body.agency import AgencyJudge, in_words
from selfsense_ros.core.body.results import GRID_SHAPE, Calibration, Residual
from selfsense_ros.io.body_messages import result_message, to_residual
from selfsense_ros.io.messages import live_message
from selfsense_ros.nodes.common.base import SelfsenseNode
from selfsense_ros.nodes.learning.kept_model import keep_model
from selfsense_ros.nodes.topics import AGENCY, CLEAR, KEPT_MODEL, MODEL, RESIDUAL

WATCH_PERIOD_S = 0.25
LAST_WORD = Duration(seconds=0.5)


def unjudged(stamp_ns: int, reason: str) -> Residual:
    cells = np.zeros(GRID_SHAPE, np.float32)
    return Residual(stamp_ns, False, reason, cells, 0.0, 0.0, Calibration(0.0, 0.0, 0.0, 0.0))


class AgencyNode(SelfsenseNode):
    """Gives a verdict on every frame. While no frames come, it says that it can't judge."""

    takes = (RESIDUAL, MODEL)
    gives = (AGENCY, CLEAR, KEPT_MODEL)

    def __init__(self, **options: Any) -> None:
        super().__init__("agency", **options)
        self._judge = AgencyJudge()
        self._verdict = ""
        self._frame_id = ""
        self._clear = False
        self._residuals = self.subscribe(RESIDUAL, self._on_residual)
        self.every(WATCH_PERIOD_S, self._watch)
        keep_model(self)

    def health(self) -> dict[str, str]:
        return {"verdict": self._verdict}

    def destroy_node(self) -> None:
        self.publish(CLEAR, Bool(data=False))
        self._outputs[CLEAR].wait_for_all_acked(LAST_WORD)
        super().destroy_node()

    def _on_residual(self, message: Any) -> None:
        self._frame_id = message.header.frame_id
        self._give_verdict(to_residual(message))

    def _watch(self) -> None:
        if not self._residuals.received or self._residuals.silent_s > self.common.silence_s:
            reason = f"no frames arrive on {self._residuals.name}; see /diagnostics"
            self._give_verdict(unjudged(self.now_ns(), reason))
        else:
            # Repeated, not latched: a latched `true` would still be served by a node that hangs.
            self.publish(CLEAR, Bool(data=self._clear))

    def _give_verdict(self, residual: Residual) -> None:
        agency = self._judge.step(residual)
        self.publish(AGENCY, result_message(live_message, agency, self._frame_id))
        self._clear = bool(agency.clear)
        self.publish(CLEAR, Bool(data=self._clear))
        self._verdict = agency.reason or in_words(agency)


NODE = AgencyNode
