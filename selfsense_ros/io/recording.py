"""A bag as the samples that the core takes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.progress import Progress, silent
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io import messages
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.topics import find_camera, find_commands, find_joints

CONVERTERS: dict[str, Callable[[Any, int], Sample]] = {
    messages.IMAGE: messages.to_frame,
    messages.COMPRESSED_IMAGE: messages.to_frame,
    messages.JOINT_STATE: messages.to_joint_sample,
    messages.JOINT_TRAJECTORY: messages.to_command,
}
HOPELESS_FRAMES = 100
JOINT_STATES_TO_LIST = 3000


class Recording:
    """Iterates over frames, joint samples and commands in order of arrival.

    Topics are found by type unless `image` or `joints` name them. Malformed messages are
    skipped, and counted in `warnings`.
    """

    def __init__(
        self,
        path: Path | str | Bag,
        image: str | None = None,
        joints: str | Sequence[str] | None = None,
    ) -> None:
        self.bag = path if isinstance(path, Bag) else Bag(path)
        self.camera = find_camera(self.bag, image)
        self.joints = find_joints(self.bag, [joints] if isinstance(joints, str) else joints or ())
        self.commands = find_commands(self.bag)
        self.frame_id = ""
        """The camera's, once a frame has been read."""
        self._skipped: Counter[str] = Counter()
        self._first_errors: dict[str, SelfsenseError] = {}

    def __iter__(self) -> Iterator[Sample]:
        return self.read()

    def read(self, progress: Progress = silent) -> Iterator[Sample]:
        step = f"Reading {self.bag.path}"
        frames = 0
        self._skipped.clear()
        for topic, time_ns, data in self.bag.records([self.camera, *self.joints, *self.commands]):
            try:
                message = self.bag.message(topic, data)
                sample = CONVERTERS[topic.type_name](message, time_ns)
            except SelfsenseError as error:
                self._skipped[topic.name] += 1
                self._first_errors.setdefault(topic.name, error)
                if not frames and self._skipped[self.camera.name] >= HOPELESS_FRAMES:
                    break
                continue
            if isinstance(sample, Frame):
                frames += 1
                progress(step, frames / self.camera.count)
                self.frame_id = message.header.frame_id
            yield sample
        if not frames:
            cause = self._first_errors.get(self.camera.name, "The bag is damaged; record it again.")
            raise SelfsenseError(
                f"{self.camera.name} in {self.bag.path} has no usable frame. {cause}"
            )

    def joint_names(self) -> list[str]:
        """Those named in the first few thousand joint states."""
        names: dict[str, None] = {}
        for topic, _, data in islice(self.bag.records(self.joints), JOINT_STATES_TO_LIST):
            with suppress(SelfsenseError):
                names |= dict.fromkeys(self.bag.message(topic, data).name)
        return list(names)

    def warnings(self) -> list[str]:
        """What was wrong with the part that has been read."""
        return self.bag.warnings() + [
            f"Skipped {count} of the messages on {name}. {self._first_errors[name]}"
            for name, count in self._skipped.items()
        ]
