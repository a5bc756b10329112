"""Two passes over an episode: one finds the robot, and one paints it out."""

import pickle
from collections.abc import Iterable, Iterator
from typing import IO

import lz4.block

from selfsense_ros.core.arrays import Image, Mask
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.body.prediction.forward_model import GAP
from selfsense_ros.core.body.trust import mask_doubt
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.export.background import Background
from selfsense_ros.core.export.cover import BODY, Cover
from selfsense_ros.core.model import Model
from selfsense_ros.core.streams.samples import Frame, Sample


class RobotRemover:
    """For one episode of at most `frames`. `spool` is an empty file, which holds its masks."""

    def __init__(self, model: Model, frames: int, fps: float, spool: IO[bytes]) -> None:
        self._model, self._frames, self._fps, self._spool = model, frames, fps, spool
        self._background: Background | None = None
        self._posed: list[bool] = []
        self.doubts: dict[str, list[int]] = {}
        """The numbers of the frames whose masks may be wrong, by the reason."""

    def find(self, samples: Iterable[Sample]) -> None:
        monitor, shape = BodyMonitor(self._model), None
        for index, result in enumerate(monitor.run(samples)):
            frame, attenuator = result.frame, monitor.attenuator
            if frame.image.shape != (shape := shape or frame.image.shape):
                raise SelfsenseError(
                    f"The pictures change their size at frame {frame.number}; "
                    "export each camera mode by itself."
                )
            # A mask needs no earlier frame.
            if (doubt := mask_doubt(result.agency)) not in ("", GAP):
                self.doubts.setdefault(doubt, []).append(frame.number)
            self._posed.append(result.prediction.expected is not None)
            if self._posed[-1]:
                masks = attenuator.shadow_mask(), result.held_mask, result.presence_mask
                cover = Cover.of(result.self_mask, *masks, attenuator.view())
                self._background = self._background or Background(self._frames, self._fps, shape)
                self._background.add(index, frame.image, cover)
                pickle.dump(lz4.block.compress(pickle.dumps(cover)), self._spool)
        if self._background is None:
            raise SelfsenseError(f"No frame has a mask ({doubt}); check the joints.")

    def remove(self, samples: Iterable[Sample]) -> Iterator[tuple[Frame, Mask, Image]]:
        """From the same samples again: each frame with its mask and its robot-free picture.

        A frame without joints takes the last mask before it, or else the first one after it.
        """
        assert self._background
        self._spool.seek(0)
        frames = (sample for sample in samples if isinstance(sample, Frame))
        cover, started = self._next_cover(), False
        for index, (posed, frame) in enumerate(zip(self._posed, frames, strict=False)):
            if posed and started:
                cover = self._next_cover()
            started |= posed
            yield frame, cover.mask(BODY), self._background.without_robot(index, frame.image, cover)

    def _next_cover(self) -> Cover:
        return pickle.loads(lz4.block.decompress(pickle.load(self._spool)))
