"""Stand-ins for a robot's drivers, playing recorded samples onto a `LiveGraph`'s topics."""

import time
from dataclasses import replace

from sensor_msgs.msg import CompressedImage, Image, JointState
from trajectory_msgs.msg import JointTrajectory

from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.io import messages
from selfsense_ros.io.messages import live_message


class Drivers:
    """Publishes samples as they are. Kinds of sample in `cut` are held back."""

    def __init__(self, graph, compressed=False, **camera_qos):
        self.graph = graph
        self.cut = set()
        self._encode = messages.compressed_image_message if compressed else messages.image_message
        camera = (CompressedImage, "image/compressed") if compressed else (Image, "image")
        self.publishers = {
            Frame: graph.publisher(*camera, **{"depth": 10, **camera_qos}),
            JointSample: graph.publisher(JointState, "joint_states"),
            Command: graph.publisher(JointTrajectory, "joint_trajectory"),
        }

    def wait_for_readers(self, images=2, joints=1):
        wanted = {Frame: images, JointSample: joints, Command: joints}
        self.graph.wait(
            lambda: all(
                self.publishers[kind].get_subscription_count() >= count
                for kind, count in wanted.items()
            ),
            "the nodes to subscribe",
        )

    def send(self, sample):
        """Returns when the message was handed to DDS, on `time.monotonic`."""
        if isinstance(sample, Frame):
            header = messages.header_message(live_message, sample.stamp_ns, "camera")
            message = self._encode(live_message, sample.image, header)
        else:
            message = messages.sample_message(live_message, sample)
        sent_s = time.monotonic()
        if type(sample) not in self.cut:
            self.publishers[type(sample)].publish(message)
        return sent_s


class Feed(Drivers):
    """Plays `samples` in real time, over and over, stamped by the wall clock plus `offset_s`.

    At a `speed` above 1 the stamps run ahead of that clock.
    """

    def __init__(self, graph, samples, offset_s=0.0, speed=1, **options):
        super().__init__(graph, **options)
        self.laps = 0
        self.sent = []
        """The kind, stamp and sending time of each sample."""
        self._samples = samples
        self._offset_ns = round(offset_s * 1e9)
        self._speed = speed
        self._next = 0
        self._shift_ns = None

    def step(self):
        """Sends what is due, and returns the seconds until more is."""
        if self._shift_ns is None:
            self._shift_ns = time.time_ns() - self._samples[0].received_ns
        sample = self._samples[self._next]
        while (early_ns := self._due_ns(sample) - time.time_ns()) <= 0:
            stamp_ns = sample.stamp_ns and sample.stamp_ns + self._shift_ns + self._offset_ns
            self.sent.append(
                (type(sample), stamp_ns, self.send(replace(sample, stamp_ns=stamp_ns)))
            )
            self._next = (self._next + 1) % len(self._samples)
            if self._next == 0:
                self.laps, self._shift_ns = self.laps + 1, None
                return 0.0
            sample = self._samples[self._next]
        return early_ns / 1e9

    def _due_ns(self, sample):
        first_ns = self._samples[0].received_ns
        return self._shift_ns + first_ns + (sample.received_ns - first_ns) // self._speed

    def until(self, condition, what="a condition", **options):
        return self.graph.wait(condition, what, meanwhile=self.step, **options)
