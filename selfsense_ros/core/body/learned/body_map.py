"""Where the body should be, from the pose alone.

The body is a set of coloured ellipses, and a small network moves them. Their paths are smooth
in the pose where pixels switch on and off, so this carries over to new poses far better than a
network that paints pixels. Lengths are in half widths of the picture, from its centre.

`xp` is the array library: torch in training, and NumPy afterwards, where calls cost less.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from selfsense_ros.core.arrays import Array

PARTS = 24
HIDDEN = 96
SHARPNESS = 4.0
"""The log-odds that the body covers a pixel are this times the log of the claims on it."""
MAX_LOG_RATIO = 2.0
MIN_RADIUS = 0.015
USUAL_RADIUS = 0.04


@dataclass(frozen=True)
class BodyMap:
    centre: Any
    scale: Any
    """These two standardise a pose."""
    straight: Any
    offset: Any
    """The linear part of the map, and then the layers of its bent part."""
    first: Any
    first_bias: Any
    second: Any
    second_bias: Any
    last: Any
    colours: Any
    """(PARTS, 3)."""

    def parts(self, poses: Any, xp: ModuleType = np) -> Any:
        """(n, PARTS, 5): each ellipse's x and y, its size and two numbers for its shape."""
        standard = (poses - self.centre) * self.scale
        hidden = _silu(standard @ self.first + self.first_bias, xp)
        hidden = _silu(hidden @ self.second + self.second_bias, xp)
        return (standard @ self.straight + self.offset + hidden @ self.last).reshape(-1, PARTS, 5)


def conics(parts: Any, xp: ModuleType = np) -> Any:
    """(n, PARTS, 6): quadratics in a pixel's `monomials`; 0.2 mid-ellipse and 1 on its edge."""
    x, y, size, stretch, skew = (parts[..., index] for index in range(5))
    # The exponential of a symmetric matrix: any ellipse, with no angle to wrap round.
    reach = xp.sqrt(stretch * stretch + skew * skew + 1e-6)
    ratio = MAX_LOG_RATIO * xp.tanh(reach * (6 / MAX_LOG_RATIO))
    narrowness = 0.8 / (MIN_RADIUS + USUAL_RADIUS * xp.exp(3 * xp.tanh(size))) ** 2
    even, odd = xp.cosh(ratio) * narrowness, xp.sinh(ratio) * narrowness / reach
    xx, xy, yy = even + odd * stretch, 2 * odd * skew, even - odd * stretch
    dx, dy = -2 * xx * x - xy * y, -2 * yy * y - xy * x
    return xp.stack([xx, xy, yy, dx, dy, 0.2 - (dx * x + dy * y) / 2], 2)


def claims(quadratics: Any, basis: Any, xp: ModuleType = np) -> Any:
    """(..., PARTS, pixels): 1 on an ellipse's edge, falling slowly enough to pull from afar."""
    return xp.reciprocal((quadratics @ basis) ** 2)


def pixel_places(size: tuple[int, int], aspect: float) -> Array:
    """(height, width, 2): a raster's centres, over a picture `aspect` times as high as wide."""
    x, y = ((np.arange(side, dtype=np.float32) + 0.5) * 2 / side - 1 for side in size)
    return np.dstack(np.meshgrid(x, y * np.float32(aspect)))


def monomials(places: Array) -> Array:
    x, y = places.reshape(-1, 2).T
    return np.stack([x * x, x * y, y * y, x, y, np.ones_like(x)])


def _silu(values: Any, xp: ModuleType) -> Any:
    half = values / 2
    return half * (1 + xp.tanh(half))
