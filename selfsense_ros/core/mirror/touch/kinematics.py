"""Where a hand is in space, from where it appeared: a chain of hinges, seen in perspective.

The chain is a product of exponentials. Lengths are in pixels at the hand's usual distance, from
the picture's centre, and z grows away from the camera: in a mirror, towards the robot's back.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from selfsense_ros.core.arrays import Array

FOCAL_LENGTH = 0.9
"""In picture widths. It only corrects the perspective, so a guess serves."""
STARTS, STEPS = 24, 25
FINALISTS, FINAL_STEPS = 3, 100
NOISE = 0.06
"""Of a sighting, as a share of the sightings' spread."""
WORST_FIT = 0.15
PRIOR = 0.005
NUDGE = 1e-6


@dataclass(frozen=True)
class Kinematics:
    parameters: Array
    """(..., rows, 3): each hinge's axis, a point on each, and the hand, at angles of zero."""
    size: Array
    """The picture's width and height."""

    def hand(self, angles: Array) -> Array:
        """(..., poses, 3), for (poses, hinges). Each turn is by Rodrigues' formula."""
        points = self.parameters[..., -1:, :]
        for hinge in reversed(range(angles.shape[1])):
            axis, pivot = self._hinge(hinge)
            spoke, angle = _across(points - pivot, axis), angles[:, [hinge]]
            points = points + spoke * (np.cos(angle) - 1) + np.cross(axis, spoke) * np.sin(angle)
        return points

    def pixels(self, hand: Array) -> Array:
        return self.size / 2 + hand[..., :2] / (1 + hand[..., 2:] / (FOCAL_LENGTH * self.size[0]))

    def from_shoulder(self, hand: Array) -> Array:
        """From the nearest point of the first hinge's axis."""
        axis, pivot = self._hinge(0)
        return _across(hand - pivot, axis)

    def _hinge(self, number: int) -> tuple[Array, Array]:
        rows = self.parameters
        axis, pivot = rows[..., [number], :], rows[..., [rows.shape[-2] // 2 + number], :]
        return axis / np.linalg.norm(axis, axis=-1, keepdims=True), pivot


def fit_kinematics(angles: Array, pixels: Array, size: Array) -> Kinematics | None:
    """None if no chain fits.

    One view can't tell a chain from its reverse in depth, so hands are taken to be in front.
    """
    hinges, middle = angles.shape[1], np.median(pixels, axis=0)
    centre = np.r_[middle - size / 2, 0]
    spread = float(np.median(np.linalg.norm(pixels - middle, axis=1))) + 1
    is_point = (np.arange(2 * hinges + 1) >= hinges)[:, None]

    def chain(rows: Array) -> Kinematics:
        return Kinematics(np.where(is_point, centre + spread * rows, rows), size)

    def residuals(values: Array) -> Array:
        """For several sets of values at once."""
        rows = values.reshape(len(values), -1, 3)
        kinematics = chain(rows)
        hand = kinematics.hand(angles)
        parts = (
            (kinematics.pixels(hand) - pixels) / spread,
            np.maximum(kinematics.from_shoulder(hand)[..., 2].mean(axis=1) / spread, 0),
            np.linalg.norm(rows[:, :hinges], axis=2) - 1,
            rows[:, -1, 2],
            PRIOR * rows[:, hinges:],
        )
        return np.hstack([part.reshape(len(values), -1) for part in parts])

    def jacobian(values: Array) -> Array:
        nudged = residuals(np.vstack([values, values + NUDGE * np.eye(len(values))]))
        return (nudged[1:] - nudged[0]).T / NUDGE

    def descend(start: Array, loss: str, steps: int) -> OptimizeResult:
        options = {"loss": loss, "f_scale": NOISE, "max_nfev": steps}
        return least_squares(lambda values: residuals(values[None])[0], start, jacobian, **options)

    depths = np.outer(np.r_[np.zeros(hinges), np.linspace(3, 0, hinges + 1)], (0, 0, 1)).ravel()
    starts = np.random.default_rng(0).normal(depths, 1, (STARTS, len(depths)))
    rough = sorted((descend(start, "soft_l1", STEPS) for start in starts), key=lambda fit: fit.cost)
    fits = (descend(fit.x, "cauchy", FINAL_STEPS) for fit in rough[:FINALISTS])
    best = chain(min(fits, key=lambda fit: fit.cost).x.reshape(-1, 3))
    misses = np.linalg.norm(best.pixels(best.hand(angles)) - pixels, axis=1)
    return best if np.percentile(misses, 75) <= WORST_FIT * spread else None


def _across(offsets: Array, axis: Array) -> Array:
    return offsets - axis * (offsets * axis).sum(axis=-1, keepdims=True)
