"""A camera feature's statistics, as LeRobot stores them."""

from typing import Any

import numpy as np

from selfsense_ros.core.arrays import Array

LEVELS = np.arange(256) / 255
QUANTILES = (1, 10, 50, 90, 99)
STEP_PX = 8


class ColourStatistics:
    def __init__(self) -> None:
        self._histograms = np.zeros((3, 256), int)
        self._frames = 0

    def add(self, picture: Array) -> None:
        """A picture or a mask."""
        sample = np.atleast_3d(picture[::STEP_PX, ::STEP_PX, ...])
        self._histograms += [np.bincount(x.ravel(), minlength=256) for x in sample.T[::-1]]
        self._frames += 1

    def summary(self) -> dict[str, Any]:
        """For red, green and blue from 0 to 1, each of the shape (3, 1, 1)."""
        shares = self._histograms / self._histograms.sum(axis=1, keepdims=True)
        mean = shares @ LEVELS
        values = {
            "min": np.where(shares > 0, LEVELS, 1).min(axis=1),
            "max": np.where(shares > 0, LEVELS, 0).max(axis=1),
            "mean": mean,
            "std": np.sqrt((shares * (LEVELS - mean[:, None]) ** 2).sum(axis=1)),
        }
        for percent in QUANTILES:
            values[f"q{percent:02d}"] = LEVELS[(shares.cumsum(axis=1) < percent / 100).sum(axis=1)]
        return {name: x.reshape(3, 1, 1).tolist() for name, x in values.items()} | {
            "count": [self._frames]
        }


def pooled(summaries: list[dict[str, Any]]) -> dict[str, Any]:
    """Over episodes. As in LeRobot, a quantile is the mean of theirs."""
    table = {name: np.array([each[name] for each in summaries]) for name in summaries[0]}
    counts = table.pop("count")[:, 0]
    values = {name: np.average(column, axis=0, weights=counts) for name, column in table.items()}
    variances = table["std"] ** 2 + (table["mean"] - values["mean"]) ** 2
    values["std"] = np.sqrt(np.average(variances, axis=0, weights=counts))
    values |= {"min": table["min"].min(axis=0), "max": table["max"].max(axis=0)}
    return {name: x.tolist() for name, x in values.items()} | {"count": [int(counts.sum())]}
