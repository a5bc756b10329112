"""Says for each depth frame which pixels to remove, or why it must be withheld."""

from collections import Counter, deque
from collections.abc import Iterator

from selfsense_ros.core.arrays import Mask
from selfsense_ros.core.body.aspect import TOLERANCE
from selfsense_ros.core.depth.pairing import ColourFrame, DepthFrame, DepthPairing
from selfsense_ros.core.depth.segmentation import robot_pixels
from selfsense_ros.core.depth.settings import DepthSettings
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.clock import to_ns

ALIGN = "use depth that is registered to the colour camera, such as aligned_depth_to_color"
MISFIT = "the robot's mask does not fit the depth, which may be not aligned with the colour"
RECENT_FRAMES = 15


class DepthFilter:
    def __init__(self, settings: DepthSettings = DepthSettings()) -> None:
        self._settings = settings
        self._pairing = DepthPairing()
        self.add = self._pairing.add
        self._fits: deque[bool] = deque(maxlen=RECENT_FRAMES)
        self.filtered = 0
        self.withheld: Counter[str] = Counter()
        """Frames, by the reason."""
        self.reason = ""
        """Why the latest frame was withheld; empty if it was not."""

    def take_ready(self, flush: bool = False) -> Iterator[tuple[DepthFrame, Mask]]:
        """The frames that have a trustworthy mask, each with the pixels to remove.

        Depth that is not aligned with the colour camera is an error.
        """
        for frame, colour in self._pairing.take_ready(flush):
            if colour and colour.masks:
                self._check_alignment(frame, colour.frame_id, colour.masks.body.shape)
            self.reason = self._doubt(frame, colour)
            if colour and colour.masks and not self.reason:
                robot = robot_pixels(frame.depth, colour.masks, self._settings.remove_held)
                # Depth that is not aligned fits now and then by chance.
                self._fits.append(robot is not None)
                if robot is not None and 3 * sum(self._fits) >= 2 * len(self._fits):
                    self.filtered += 1
                    yield frame, robot
                    continue
                self.reason = MISFIT
            self.withheld[self.reason] += 1

    def _doubt(self, frame: DepthFrame, colour: ColourFrame | None) -> str:
        if colour and colour.doubt:
            return colour.doubt
        limit_s = self._settings.max_skew_s
        if colour is None or abs(colour.stamp_ns - frame.stamp_ns) > to_ns(limit_s):
            return f"no colour frame with a mask is stamped within {limit_s:g} s"
        return ""

    def _check_alignment(self, frame: DepthFrame, frame_id: str, shape: tuple[int, ...]) -> None:
        height, width = frame.depth.shape
        if abs(width / height * shape[0] / shape[1] - 1) > TOLERANCE:
            raise SelfsenseError(
                f"The depth is not aligned with the colour: it is {width}x{height}, of another "
                f"shape than {shape[1]}x{shape[0]}; {ALIGN}."
            )
        names = {name.lstrip("/") for name in (frame.frame_id, frame_id) if name}
        if len(names) > 1 and not self._settings.assume_aligned:
            raise SelfsenseError(
                f"The depth is not aligned with the colour: it is in the frame {frame.frame_id}, "
                f"not {frame_id}; {ALIGN}, or set assume_aligned if they are one view."
            )
