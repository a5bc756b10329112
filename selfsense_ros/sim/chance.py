"""Seeded randomness in space and time."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from selfsense_ros.core.arrays import Array

PAUSE_AT = 0.35


def generator(purpose: str, *seeds: int) -> np.random.Generator:
    """A stream of its own for each purpose, so that one option never changes another's draws."""
    return np.random.default_rng([zlib.crc32(purpose.encode()), *seeds])


class Wander:
    """Smooth signals within -1 to 1 that never repeat."""

    def __init__(self, rng: np.random.Generator, count: int, period_s: float) -> None:
        self._rates = 2 * math.pi / period_s * rng.uniform(0.6, 1.6, (count, 2))
        self._phases = rng.uniform(0, 2 * math.pi, (count, 2))

    def __call__(self, time_s: float) -> Array:
        return np.sin(self._rates * time_s + self._phases) @ (0.65, 0.35)


@dataclass(frozen=True)
class Occurrence:
    number: int
    done: float
    """From 0 to 1."""
    rng: np.random.Generator
    """Gives the same draws at every moment of it."""


@dataclass(frozen=True)
class Occurrences:
    """Events of one length that take up a share of the time, each after a quiet spell."""

    purpose: str
    seeds: tuple[int, ...]
    share: float
    length_s: float
    pause_s: float = 0.0
    """Each halts for this long on its way."""

    def at(self, time_s: float) -> Occurrence | None:
        if not self.share or time_s < 0:
            return None
        whole_s = self.length_s + self.pause_s
        period_s = whole_s / self.share
        number = int(time_s // period_s)
        rng = generator(self.purpose, *self.seeds, number)
        start_s = number * period_s + (period_s - whole_s) * rng.uniform(0.5, 0.9)
        since_s = time_s - start_s
        since_s -= min(max(since_s - PAUSE_AT * self.length_s, 0), self.pause_s)
        done = since_s / self.length_s
        return Occurrence(number, done, rng) if 0 <= done < 1 else None


def ease(done: float) -> float:
    """From 0 to 1, at rest at both ends."""
    return (1 - math.cos(math.pi * min(max(done, 0.0), 1.0))) / 2
