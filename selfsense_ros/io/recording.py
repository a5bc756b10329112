"""A bag as the samples that the core takes."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io import messages
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.topics import find_camera, find_commands, find_joints

CONVERTERS = {
    messages.IMAGE: messages.to_frame,
    messages.COMPRESSED_IMAGE: messages.to_frame,
    messages.JOINT_STATE: messages.to_joint_sample,
    messages.JOINT_TRAJECTORY: messages.to_command,
}
HOPELESS_FRAMES = 100


class Recording:
    """Iterates over frames, joint samples and commands in order of arrival.

    Topics are found by type unless `image` or `joints` name them. Malformed messages are
    skipped, and counted in `warnings`.
    """

    def __init__(
        self, path: Path | str, image: str | None = None, joints: str | Sequence[str] | None = None
    ) -> None:
        self.bag = Bag(path)
        self.camera = find_camera(self.bag, image)
        self.joints = find_joints(self.bag, [joints] if isinstance(joints, str) else joints or ())
        self.commands = find_commands(self.bag)
        self.frame_id = ""
        """The camera's, once a frame has been read."""
        self.frames_read = 0
        self._skipped: Counter[str] = Counter()
        self._first_errors: dict[str, SelfsenseError] = {}

    def __iter__(self) -> Iterator[Sample]:
        self.frames_read = 0
        self._skipped.clear()
        for topic, time_ns, data in self.bag.records([self.camera, *self.joints, *self.commands]):
            try:
                message = self.bag.message(topic, data)
                sample = CONVERTERS[topic.type_name](message, time_ns)
            except SelfsenseError as error:
                self._skipped[topic.name] += 1
                self._first_errors.setdefault(topic.name, error)
                if not self.frames_read and self._skipped[self.camera.name] >= HOPELESS_FRAMES:
                    break
                continue
            if isinstance(sample, Frame):
                self.frames_read += 1
                self.frame_id = message.header.frame_id
            yield sample
        if not self.frames_read:
            cause = self._first_errors.get(self.camera.name, "The bag is damaged; record it again.")
            raise SelfsenseError(
                f"{self.camera.name} in {self.bag.path} has no usable frame. {cause}"
            )

    def joint_names(self, wanted: Collection[str] = ()) -> list[str]:
        """Those that have a position, reading no further than it takes to find all `wanted`."""
        found: dict[str, None] = {}
        for topic, _, data in self.bag.records(self.joints):
            with suppress(SelfsenseError):
                message = self.bag.message(topic, data)
                pairs = zip(message.name, message.position, strict=False)
                found.update((name, None) for name, value in pairs if math.isfinite(value))
            if wanted and found.keys() >= set(wanted):
                break
        return list(found)

    @property
    def share_read(self) -> float:
        return min(self.frames_read / self.camera.count, 1.0)

    def warnings(self) -> list[str]:
        """What was wrong with the part that has been read."""
        lines = [
            f"Skipped {count} of the messages on {name}. {self._first_errors[name]}"
            for name, count in self._skipped.items()
        ]
        if self.bag.damaged:
            lines.append(
                f"{self.bag.path} is cut off or damaged; {self.frames_read} frames survive."
            )
        return lines
