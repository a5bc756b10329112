"""The camera's lag in this run."""

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.method import Predictor
from selfsense_ros.core.body.results import MotionGrid
from selfsense_ros.core.streams.pairing import Paired


class LagTracker:
    def __init__(self, predictor: Predictor, lag_ns: int) -> None:
        self.lag_ns = lag_ns

    def observe(self, paired: Paired[MotionGrid], expected: Array) -> None:
        """Keep the model's lag."""
