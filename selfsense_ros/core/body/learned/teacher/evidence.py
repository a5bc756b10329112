"""What speaks for each pixel of the key frames being the body: its motion, look and clicks."""

from functools import partial

import numpy as np

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.pixels import dilate
from selfsense_ros.core.body.learned.teacher.appearance import Matches, likeness, whitened
from selfsense_ros.core.body.learned.teacher.consensus import Consensus
from selfsense_ros.core.body.learned.teacher.layers import joined, resized
from selfsense_ros.core.errors import NothingToLearnError

MOVING = 0.65
"""A thing is the body if it moves with the joints in this share of the frames that show it."""
MAY_BE_BODY, LOOKS_LIKE_BODY = 0.3, 0.45
SURE = 0.4
"""This far past `LOOKS_LIKE_BODY`, or short of it, the evidence is full."""
MOVING_WEIGHT, PASSING_WEIGHT, STANDING_WEIGHT = 0.5, 0.25, 0.25
RARE, USUAL, PERMANENT = 0.3, 0.6, 0.8
"""Shares of the key frames in which a pixel looks the same."""
UNPROVEN_WEIGHT = 0.15
"""Of a patch that never changes, as an example of the room: it may be the robot's base."""
BESIDE_PX, BESIDE_WEIGHT = 12, 0.4
ANCHORED_SHARE = 0.1


class Evidence:
    """Layers are (key frames, height, width) at the working size; from -1 to 1 is full scale."""

    def __init__(self, pictures: Array, features: Array, cues: Array, places: Array) -> None:
        self._features, reduced = features, whitened(features)
        self._to_patches = partial(resized, size=features.shape[2:0:-1])
        self._to_pixels = partial(resized, size=pictures.shape[2:0:-1])
        self._matches, self._consensus = Matches(reduced), Consensus(pictures, reduced, places)
        permanence, votes = self._consensus.permanence, self._to_patches(cues)
        self._transient = np.clip((PERMANENT - permanence) / (PERMANENT - USUAL), 0, 1)

        # What moves whenever the joints do is the body. What stands where it is not always, is not.
        self._moving = self._matches.rate(votes)
        if not (self._moving > MOVING).any():
            raise NothingToLearnError(
                "Nothing in the picture moves whenever the joints do: make the body's movements "
                "larger, or light it better."
            )
        stood = (-votes).clip(0) * self._to_patches(self._transient)
        standing = self._matches.rate(stood - votes.clip(0))
        self._room_weights = UNPROVEN_WEIGHT + (1 - UNPROVEN_WEIGHT) * np.maximum(standing, stood)
        self.moving = self._to_pixels(self._moving)
        self._by_motion = self._to_pixels(
            MOVING_WEIGHT * (self._moving - 0.5).clip(0) - STANDING_WEIGHT * standing
        )
        # Fingers are too thin for a patch, and show only in their own frame's pixels.
        self._by_motion += PASSING_WEIGHT * cues.clip(0) * (1 - permanence / RARE).clip(0)
        self._hinted = np.zeros_like(cues)

    def likely_patches(self) -> Array:
        """Where it is worth looking for the body."""
        seeds = self._moving > MOVING
        likely = seeds | (self._looks(seeds.astype(np.float32)) > MAY_BE_BODY)
        return joined(likely.astype(np.float32), seeds, 0) > 0.5

    def add_clicks(self, clicked: Array) -> None:
        """Carries the `clicked` things to the other frames: by place if still, or else by look."""
        # A still thing that was clicked on must not spread to what it stands on.
        beside = np.array([dilate(each, BESIDE_PX) * (each < 0.2) for each in clicked]).clip(0)
        # Whoever clicks on what moves, which needs no clicks, is marking the whole robot.
        moving = (self.moving > MOVING).astype(np.float32)
        marked = (clicked.clip(0) * moving).sum(axis=(1, 2)) / (moving.sum(axis=(1, 2)) + 1)
        unmarked = marked[:, None, None] * (beside < 0.2) * (clicked < 0.2)
        clicked = clicked - BESIDE_WEIGHT * beside * (1 - self._transient)
        by_look = self._to_pixels(self._matches.verdict(self._to_patches(clicked)))
        by_place = self._consensus.gathered(clicked - unmarked * (1 - self._transient))
        self._hinted = (clicked + by_place + by_look * self._transient).clip(-1, 1)

    def first(self) -> Array:
        return (self.moving - MOVING + self._hinted) / SURE

    def given(self, body: Array) -> Array:
        """With the look of the `body` that has been found so far."""
        looks = self._to_pixels(self._looks(self._to_patches(body)))
        return (looks - LOOKS_LIKE_BODY + self._by_motion + self._hinted) / SURE

    def agreed(self, chances: Array) -> Array:
        """What is joined to something that moves or was clicked on, in most frames that show it."""
        anchors = np.where(np.abs(self._hinted) > 0.5, self._hinted > 0, self.moving > MOVING)
        return self._consensus.agreed(joined(chances, anchors, ANCHORED_SHARE))

    def _looks(self, body: Array) -> Array:
        weights = np.where(body > 0.5, np.float32(1), self._room_weights)
        return likeness(self._features, body, weights)
