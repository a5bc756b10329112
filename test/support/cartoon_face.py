"""A drawn face that shares nothing with the built-in heads: other motors, units and timing."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from selfsense_ros.core.streams.samples import Frame, JointSample

MOTORS = ("nod", "pan", "pupils", "lids", "mouth", "smile", "ears", "wink left", "wink right")
SYMMETRIC = ("lids", "mouth", "smile", "ears")
USUAL = ("pan", "pupils", *SYMMETRIC)


@dataclass(frozen=True)
class Cartoon:
    motors: tuple = USUAL
    size: tuple = (160, 120)
    radius: float = 0.24
    """Of the head, as a share of the picture's height."""
    fps: float = 8.0
    lag_s: float = 0.1
    hold_s: tuple = (1.1, 1.6)
    speed: float = 3.0
    """Half-ranges a second; the servos move at a constant speed."""
    measured: bool = False
    jitter: float = 0.0
    moved_at_once: int = len(MOTORS)
    partner: str = "mirror"
    delay_s: float = 0.0
    passer_by: bool = False
    flicker: float = 0.0
    marked: bool = False
    skin: tuple = (120, 200, 150)

    def but(self, **changes):
        return replace(self, **changes)

    def record(self, expressions, seed=0, start_s=100.0):
        """Frames, and joints in radians or as pulse widths. Seed 0 is square and central."""
        rng = np.random.default_rng(seed)
        starts_s = 0.8 + np.r_[0, np.cumsum(rng.uniform(*self.hold_s, expressions))]
        times_s = np.arange(0, starts_s[-1] + 0.5 + max(self.lag_s, 0), 0.02)
        index = np.minimum(np.searchsorted(starts_s, times_s), expressions)
        goals = self._goals(expressions, rng)
        theirs = {
            "stranger": self._goals(expressions, rng),
            "contrary": goals * np.where(np.array(self.motors) == "smile", -1, 1),
            "mimic": np.vstack([goals[:1], goals[:-1]]),
            "photograph": goals * 0,
        }.get(self.partner, goals)
        reported = self._servo(goals[index]) if self.measured else goals[index]
        reported = reported + rng.normal(0, self.jitter, reported.shape)
        reported = 0.3 * reported if self.measured else 1500 + 400 * reported
        shown = self._servo(theirs[index])
        draw = self._painter(np.random.default_rng([seed, 1]), seed != 0)
        next_s = 0.0
        for time_s, positions in zip(times_s, reported, strict=True):
            time_ns = round((start_s + time_s) * 1e9)
            yield JointSample(time_ns, time_ns, self.motors, positions)
            if time_s >= next_s:
                next_s += 1 / self.fps
                row = round((time_s - self.lag_s - self.delay_s) / 0.02)
                pose = dict(zip(self.motors, shown[np.clip(row, 0, len(shown) - 1)], strict=True))
                yield Frame(time_ns, time_ns, draw(dict.fromkeys(MOTORS, 0.0) | pose, time_s))

    def _goals(self, count, rng):
        goals = np.zeros((count + 1, len(self.motors)))
        for row in range(1, count + 1):
            chosen = rng.permutation(len(self.motors))[: self.moved_at_once]
            goals[row] = goals[row - 1]
            goals[row, chosen] = rng.uniform(-1, 1, len(chosen))
        return goals

    def _servo(self, targets):
        poses, step = targets.copy(), self.speed * 0.02
        for row in range(1, len(poses)):
            poses[row] = np.clip(targets[row], poses[row - 1] - step, poses[row - 1] + step)
        return poses

    def _painter(self, rng, varied):
        width, height = self.size
        room = cv2.resize(rng.uniform(20, 235, (9, 12, 3)), self.size, interpolation=0)
        room = (room * 0.7 + cv2.resize(rng.uniform(0, 70, (40, 50, 3)), self.size)).astype(
            np.uint8
        )
        centre = np.multiply(self.size, 0.5 + varied * rng.uniform(-0.15, 0.15, 2))
        radius = self.radius * height * rng.uniform(0.8, 1.2) ** varied
        brightness = rng.uniform(0.7, 1.2) ** varied
        noise = rng.normal(0, 3, (height + 50, width, 3)).astype(np.int16)

        def draw(pose, time_s):
            image = room.copy()
            if self.passer_by:
                x = int(time_s * 0.3 % 1 * width)
                cv2.rectangle(image, (x, 0), (x + width // 8, height), (40, 60, 150), -1)
            if self.partner != "nobody":
                self._paint(image, pose, centre, radius)
            image = cv2.flip(image, 1) if self.partner == "twin" else image
            gain = brightness * (1 + rng.uniform(-1, 1) * self.flicker)
            image = cv2.convertScaleAbs(image, alpha=gain)
            return cv2.add(image, noise[rng.integers(50) :][:height], dtype=cv2.CV_8U)

        return draw

    def _paint(self, image, pose, centre, radius):
        def oval(x, y, across, down, colour, angle=0.0, depth=1.0):
            turn = depth * np.array([0.22 * pose["pan"], 0.15 * pose["nod"]])
            at, axes = (
                centre + radius * (turn + np.array([x, y])),
                radius * np.array([across, down]),
            )
            at, axes = ((16 * each).astype(int).tolist() for each in (at, axes))
            cv2.ellipse(image, at, axes, angle, 0, 360, colour, -1, cv2.LINE_AA, 4)

        dark = (30, 25, 40)
        for side in (-1, 1):
            oval(0.7 * side, -0.85, 0.14, 0.4, self.skin, side * (25 + 25 * pose["ears"]), 0.2)
        oval(0, 0, 1, 0.9, self.skin, depth=0.3)
        oval(0, 0.5, 0.2, 0.1 + 0.08 * pose["mouth"], (40, 30, 130))
        for side, wink in ((-1, "wink left"), (1, "wink right")):
            x = 0.38 * side
            oval(x, -0.15, 0.22, 0.18, (245, 245, 245))
            oval(x + 0.12 * pose["pupils"], -0.12, 0.08, 0.08, dark)
            oval(x, -0.38 + 0.09 * pose["lids"], 0.25, 0.14, np.multiply(self.skin, 0.8).tolist())
            oval(x, -0.58 + 0.07 * pose[wink], 0.18, 0.03, dark)
            oval(
                0.36 * side,
                0.45 - 0.08 * pose["smile"],
                0.15,
                0.035,
                dark,
                -35 * side * pose["smile"],
            )
        if self.marked:
            oval(-0.45, 0.18, 0.095, 0.095, (200, 60, 220))
