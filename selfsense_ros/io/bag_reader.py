"""The chosen topics of a bag as samples. Malformed messages are skipped and counted."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io import messages
from selfsense_ros.io.bag import Bag
from selfsense_ros.io.camera_decoder import CameraDecoder
from selfsense_ros.io.topics import find_camera, find_commands, find_joints

CONVERTERS: dict[str, Callable[[Any, int], Sample]] = {
    messages.JOINT_STATE: messages.to_joint_sample,
    messages.JOINT_TRAJECTORY: messages.to_command,
    messages.CONTROLLER_STATE: messages.to_setpoint,
}
HOPELESS_FRAMES, HOPELESS_PACKETS = 100, 2000
JOINT_STATES_TO_LIST = 3000
NO_KEY_FRAME = "Video can be decoded only from a key frame on; have the encoder send them often."


class BagReader:
    def __init__(self, bag: Bag, image: str | None, joints: Sequence[str]) -> None:
        self._bag = bag
        self.camera = find_camera(bag, image)
        self.joints = find_joints(bag, joints)
        self.commands = find_commands(bag)
        self.frame_id = ""
        self._skipped: Counter[str] = Counter()
        self._first_errors: dict[str, str] = {}

    def read(self) -> Iterator[Sample]:
        frames = 0
        self._skipped.clear()
        for sample in self._samples():
            if isinstance(sample, Frame):
                sample = replace(sample, number=frames + self._skipped[self.camera.name])
                frames += 1
            yield sample
        if not frames:
            cause = self._first_errors.get(self.camera.name, "The bag is damaged; record it again.")
            raise SelfsenseError(
                f"{self.camera.name} in {self._bag.path} has no usable frame. {cause}"
            )

    def files(self) -> list[Path]:
        return self._bag.files()

    def joint_names(self) -> list[str]:
        """Those named in the first few thousand joint states."""
        names: dict[str, None] = {}
        for topic, _, data in islice(self._bag.records(self.joints), JOINT_STATES_TO_LIST):
            with suppress(SelfsenseError):
                names |= dict.fromkeys(self._bag.message(topic, data).name)
        return list(names)

    def warnings(self) -> list[str]:
        return [
            f"Skipped {count} of the messages on {name}. {self._first_errors[name]}"
            for name, count in self._skipped.items()
        ]

    def _samples(self) -> Iterator[Sample]:
        decoder, offered, time_ns = CameraDecoder(), 0, 0
        for topic, time_ns, data in self._bag.records([self.camera, *self.joints, *self.commands]):
            offered += topic == self.camera
            try:
                message = self._bag.message(topic, data)
                if topic == self.camera:
                    samples: Sequence[Sample] = decoder.decode(message, time_ns)
                    self.frame_id = decoder.frame_id
                else:
                    samples = [CONVERTERS[topic.type_name](message, time_ns)]
            except SelfsenseError as error:
                self._skipped[topic.name] += 1
                self._first_errors.setdefault(topic.name, str(error))
            else:
                yield from samples
            patience = HOPELESS_PACKETS if decoder.is_video else HOPELESS_FRAMES
            if not decoder.frame_count and offered >= patience:
                break
        yield from decoder.flush(time_ns)
        # A video decoder drops some packets without a word.
        if offered > decoder.frame_count:
            self._skipped[self.camera.name] = offered - decoder.frame_count
            self._first_errors.setdefault(self.camera.name, NO_KEY_FRAME)
