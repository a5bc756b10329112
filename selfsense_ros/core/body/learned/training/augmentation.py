"""Training examples for the refiner: real moments, with things staged that babbling never shows.

What really moved is the robot's own doing, shadows and all. Only what is staged is external, so
those labels are exact.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from selfsense_ros.core.arrays import Array, Image
from selfsense_ros.core.body.data.frames import PairedFrames
from selfsense_ros.core.body.learned.body_picture import no_prior
from selfsense_ros.core.body.learned.flow import grey, translation, warp
from selfsense_ros.core.body.learned.inference.features import NetworkInput
from selfsense_ros.core.body.learned.pixels import above, brighten, difference, dilate, erode
from selfsense_ros.core.body.learned.training.background import BackgroundModel
from selfsense_ros.core.body.learned.training.synthetic import SIDE, Synthetic, moved, overlaid

FASTEST_VISITOR = 160
"""In working pixels a second."""
KEY_SHARE = 0.5


@dataclass(frozen=True)
class Material:
    """The frames, with all that has been worked out for each."""

    frames: PairedFrames
    background: BackgroundModel
    body: Array
    key_rows: Array
    """Where the `body` is the teacher's."""
    prior: tuple[Array, Array] | None = None
    """The body map's chances and looks. Until there is one, only key frames have a `body`."""

    def network_input(self, row: int) -> NetworkInput:
        """A whole frame by itself, with no pose."""
        picture = self.frames.images[row]
        room, unseen, base = self.background.behind(row, picture)
        nothing = np.zeros_like(unseen)
        return NetworkInput(picture, picture, room, unseen, nothing, *no_prior(unseen.shape), base)


@dataclass
class Moment:
    """A crop of two frames. Each pair is (now, before)."""

    pictures: list[Image]
    bodies: list[Array]
    room: Image
    unseen: Array
    base: Array
    expected: Array
    look: Image
    external: Array
    doubtful: Array
    """Where it can't be said whether motion is external."""


class Augmenter:
    def __init__(self, material: Material, rows: Array, random: np.random.Generator) -> None:
        self._material, self._random = material, random
        self._rows = rows
        images, intervals_s = material.frames.images, material.frames.intervals_s
        rooms = [material.background.behind(row, images[row])[0] for row in material.key_rows]
        self._synthetic = Synthetic(np.array(rooms), random)
        interval_s = np.median(intervals_s[intervals_s > 0])
        self._fastest_px = np.clip(FASTEST_VISITOR * interval_s, 9, SIDE / 2)
        self._noise = random.normal(0, 1, (4 * SIDE, SIDE, 3)).astype(np.float32)

    def example(self) -> tuple[NetworkInput, Array, Array, Array]:
        """An input; then its body, its external motion, and where that is in doubt."""
        moment = self._moment(on_body=self._chance(0.75))
        if self._chance(0.55):
            self._redecorate(moment)
        memory, unseen = self._remember(moment)
        if self._chance(0.15):
            self._cast_shadow(moment)
        if self._chance(0.3):
            self._relight(moment)
        if self._chance(0.06):
            self._expect_wrongly(moment)
        if self._chance(0.35):
            self._put_beside(moment)
        if self._chance(0.55):
            self._send_visitor(moment)
        return (
            self._film(moment, memory, unseen),
            moment.bodies[0],
            moment.external,
            moment.doubtful,
        )

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _moment(self, on_body: bool) -> Moment:
        material, random = self._material, self._random
        frames, registration = material.frames, material.background.registration
        rows = material.key_rows if self._chance(KEY_SHARE) else self._rows
        row = other = rows[random.integers(len(rows))]
        if material.prior and self._chance(0.88):
            other = self._neighbour(row)

        centre = random.uniform(0, registration.size)
        if on_body and (spots := cv2.findNonZero(material.body[row, ::4, ::4])) is not None:
            centre = 4 * spots[random.integers(len(spots))].ravel() + random.uniform(-24, 24, 2)
        limit = np.subtract(registration.size, SIDE).clip(0)
        crop, size = translation(*np.clip(centre - SIDE / 2, 0, limit).round()), (SIDE, SIDE)
        if self._chance(0.5):
            turn = random.normal(0, 12), np.exp(random.normal(0, 0.12))
            crop = crop @ np.vstack([cv2.getRotationMatrix2D((SIDE / 2,) * 2, *turn), [0, 0, 1]])
        earlier = np.linalg.solve(registration.places[other], registration.places[row]) @ crop
        gain = registration.gains[row] / registration.gains[other]
        picture = warp(frames.images[row], crop, size)
        prior: Iterable[Array] = no_prior(size)
        if material.prior and self._chance(0.8):
            slip = random.normal(0, random.choice([0.3, 1.0, 2.0, 4.0]), 2)
            coarse = np.diag([0.5, 0.5, 1]) @ translation(*(slip - 0.5)) @ crop
            prior = [warp(layer[row], coarse, size) for layer in material.prior]
        expected, look = prior
        return Moment(
            [picture, brighten(warp(frames.images[other], earlier, size), gain)],
            [warp(material.body[row], crop, size), warp(material.body[other], earlier, size)],
            *material.background.behind(row, picture, crop),
            expected,
            look,
            external=np.zeros(size, np.uint8),
            doubtful=np.zeros(size, np.uint8),
        )

    def _neighbour(self, row: int) -> int:
        """A frame of the same run, just before or after."""
        intervals_s, step = self._material.frames.intervals_s, 1 if self._chance(0.5) else -1
        while (later := max(row, row + step)) < len(intervals_s) and intervals_s[later] > 0:
            row += step
            if self._chance(0.75):
                break
        return row

    def _redecorate(self, moment: Moment) -> None:
        """Another room behind the body, with the real shadows and noise carried over to it."""
        room = self._synthetic.wallpaper()
        if self._chance(0.4):
            room = overlaid(
                moment.room, self._synthetic.coat(), self._placed(self._synthetic.shape(), 24)
            )
        change = cv2.subtract(room, moment.room, dtype=cv2.CV_32F)
        lit = grey(moment.room) + np.float32(8)
        for time, (picture, body) in enumerate(zip(moment.pictures, moment.bodies, strict=True)):
            light = np.minimum((grey(picture) + np.float32(8)) / lit, 1.05) * (
                ~body / np.float32(255)
            )
            moment.pictures[time] = cv2.add(
                picture, change * cv2.merge([light] * 3), dtype=cv2.CV_8U
            )
        moment.room = room

    def _remember(self, moment: Moment) -> tuple[Image, Array]:
        """A scene memory with the faults that a real one has."""
        memory, unseen = moment.room, moment.unseen * self._chance(0.85)
        if self._chance(0.5):
            clear = ~dilate(above(moment.bodies[1], 60), 2)
            memory = cv2.copyTo(moment.pictures[1], clear, memory.copy())
        if self._chance(0.3):
            memory = overlaid(
                memory, self._synthetic.coat(), self._placed(self._synthetic.shape(), 24)
            )
        if self._chance(0.06):
            memory = self._synthetic.wallpaper()
        if self._chance(0.1):
            absorbed = cv2.min(self._placed(self._synthetic.shape(), 16), moment.bodies[1])
            memory = overlaid(memory, moment.pictures[1], absorbed)
        if self._chance(0.08):
            unseen[:] = 255
        elif self._chance(0.2):
            unseen |= dilate(
                above(self._placed(moment.bodies[1], self._random.choice([0, 8])), 60), 2
            )
        return memory, unseen

    def _cast_shadow(self, moment: Moment) -> None:
        """The body's shadow, as another lamp would throw it."""
        offset, depth = self._random.uniform(-28, 28, 2), self._random.uniform(0.15, 0.55)
        softness = int(self._random.choice([1, 2, 5, 9]))
        for time, body in enumerate(moment.bodies):
            shadow = cv2.min(cv2.blur(moved(body, offset), (softness, softness)), ~body)
            picture = moment.pictures[time]
            moment.pictures[time] = overlaid(picture, brighten(picture, 1 - depth), shadow)

    def _relight(self, moment: Moment) -> None:
        """Another lamp lights the body otherwise than the room."""
        gains = np.diag(np.exp(self._random.normal(0, 0.25) + self._random.normal(0, 0.04, 3)))
        for time, (picture, body) in enumerate(zip(moment.pictures, moment.bodies, strict=True)):
            moment.pictures[time] = overlaid(picture, cv2.transform(picture, gains), body)

    def _expect_wrongly(self, moment: Moment) -> None:
        """More body is expected than there is, so that the map is not trusted blindly."""
        moment.expected = cv2.max(moment.expected, self._moment(on_body=True).expected)

    def _put_beside(self, moment: Moment) -> None:
        """A small thing that the memory lacks is held, or comes out from behind the body."""
        random, thing = self._random, np.zeros((SIDE, SIDE), np.uint8)
        if (
            rim := cv2.findNonZero(dilate(moment.bodies[0], 2) & ~erode(moment.bodies[0], 1))
        ) is None:
            return
        box = rim[random.integers(len(rim))].ravel().tolist(), random.uniform(3, 14, 2), 0
        cv2.ellipse(thing, box, (255,), -1, cv2.LINE_AA)
        coat, behind = self._synthetic.coat(), self._chance(0.5)
        for time, body in enumerate(moment.bodies):
            cover = cv2.min(thing, ~body) if behind else thing
            moment.pictures[time] = overlaid(moment.pictures[time], coat, cover)
            moment.bodies[time] = cv2.min(body, ~cover)
        if self._chance(0.6):
            moment.bodies[1] = cv2.max(moment.bodies[1], thing)

    def _send_visitor(self, moment: Moment) -> None:
        random = self._random
        speed = 0.0 if self._chance(0.2) else 0.3 * (self._fastest_px / 0.3) ** random.random()
        heading = random.normal(size=2)
        step = speed * heading / np.hypot(*heading)
        if self._chance(0.2):
            twin = self._moment(on_body=True)
            coats, covers = twin.pictures, twin.bodies
            # A copy of the body that is nearly where the body is could as well be the body.
            if cv2.mean(dilate(moment.bodies[0], 6), covers[0])[0] > 110:
                return
        else:
            coat, cover = self._synthetic.coat(), self._synthetic.shape()
            if self._chance(0.25):
                coat = self._moment(on_body=True).pictures[0]
            place = random.uniform(-26, 26, 2)
            coats = [coat, coat]
            covers = [moved(cover, place)] * 2
        coats = [coats[0], moved(coats[1], step, cv2.BORDER_REPLICATE)]
        covers = [covers[0], moved(covers[1], step)]
        behind, plain = self._chance(0.3), moment.pictures[0]
        for time in range(2):
            if behind:
                covers[time] = cv2.min(covers[time], ~moment.bodies[time])
            moment.pictures[time] = overlaid(moment.pictures[time], coats[time], covers[time])
            moment.bodies[time] = cv2.min(moment.bodies[time], ~covers[time])
        if self._chance(0.3):  # Or a thing that was once taken for the body would stay so.
            moment.bodies[1] = cv2.max(moment.bodies[1], covers[1])
        moment.doubtful = dilate(above(cv2.max(*covers), 30), 1)
        if speed:
            moment.external = covers[0] & above(difference(moment.pictures[0], plain), 12)
            moment.doubtful &= ~above(moment.external, 127)

    def _film(self, moment: Moment, memory: Image, unseen: Array) -> NetworkInput:
        """The camera's faults: noise, exposure, flicker, and frames that don't quite line up."""
        random = self._random
        (picture, before), body_before = moment.pictures, moment.bodies[1]
        if self._chance(0.35):
            memory = moved(memory, random.normal(0, 0.5, 2), cv2.BORDER_REPLICATE)
            before = moved(before, random.normal(0, 0.3, 2), cv2.BORDER_REPLICATE)
        if self._chance(0.15):  # The camera has sagged since the room was learned.
            sag = random.normal(0, 2, 2)
            memory, unseen = (
                moved(memory, sag, cv2.BORDER_REPLICATE),
                above(moved(unseen, sag), 127),
            )
        if self._chance(0.3):
            body_before = self._placed(body_before, 2)
        if self._chance(0.25):
            body_before = cv2.min(body_before, ~self._placed(self._synthetic.shape(), 16))
        if self._chance(0.15):
            if moment.doubtful.any():
                body_before = moment.expected
            else:  # As on the first frame of a run.
                before, body_before = picture, np.zeros_like(body_before)
        if self._material.prior is None:  # The frame before would give the answer away.
            body_before = np.zeros_like(body_before)
        if self._chance(0.06):
            phases = np.arange(SIDE, dtype=np.float32) / random.uniform(2, 12) + 6 * random.random()
            bands = 1 + 0.15 * random.random() * np.sin(phases)
            picture = cv2.convertScaleAbs(picture * bands[:, None, None])
        gain = np.exp(random.normal(0, 0.15))
        top = random.integers(3 * SIDE)
        noise = self._noise[top : top + SIDE]
        picture = cv2.addWeighted(
            picture, gain, noise, 3 * random.random() ** 3, 0, dtype=cv2.CV_8U
        )
        return NetworkInput(
            picture,
            brighten(before, gain * random.normal(1, 0.01)),
            cv2.copyTo(picture, unseen, brighten(memory, gain * random.normal(1, 0.02))),
            unseen,
            body_before,
            moment.expected,
            moment.look,
            self._placed(moment.base, random.choice([0, 2, 6])),
        )

    def _placed(self, layer: Array, within: float | np.integer) -> Array:
        return moved(layer, self._random.uniform(-within, within, 2))
