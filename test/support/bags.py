"""One simulated robot's recordings and model, made once for all tests, and ways to save them."""

from dataclasses import replace
from functools import cache

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.settings import BodyLearningSettings
from selfsense_ros.core.streams.samples import Frame, Sample
from selfsense_ros.io.bag_types import bag_message, typestore
from selfsense_ros.io.bag_writer import SAMPLE_TOPICS
from selfsense_ros.io.messages import sample_message
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings


def _record(seconds, **options):
    robot = open_scene("nao", 3, SceneSettings(**options))
    return tuple(each for each in record(robot, seconds, 3) if isinstance(each, Sample))


def recorded(scene, seed, seconds, **options):
    """A scene's samples, and where its robot truly is in each frame."""
    robot = open_scene(scene, seed, SceneSettings(truth="body", **options))
    everything = list(record(robot, seconds, seed))
    truths = [each.pictures["body"] > 0 for each in everything if not isinstance(each, Sample)]
    return [each for each in everything if isinstance(each, Sample)], np.array(truths)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@cache
def babbling():
    """The Nao moving its elbow, alone."""
    return _record(40)


@cache
def visit():
    """The same robot making other movements, with a visitor for part of the time."""
    return _record(10, take=1, visitors=0.4)


def learn_from(samples, settings=BodyLearningSettings()):
    builder = DatasetBuilder()
    for sample in samples:
        builder.add(sample)
    return learn_body(builder, settings)


@cache
def body_model():
    return learn_from(babbling())


@cache
def paper_model():
    return learn_from(babbling(), BodyLearningSettings(method="paper"))


def changed(samples, kind, **changes):
    """`samples` with fields of those of one `kind` replaced by functions of their values."""
    return [
        replace(each, **{name: change(getattr(each, name)) for name, change in changes.items()})
        if isinstance(each, kind)
        else each
        for each in samples
    ]


def as_messages(samples, encode=None, make=bag_message):
    """(topic, message, time) for each sample. `encode(image, header)` makes the camera's."""
    for sample in samples:
        topic, message = SAMPLE_TOPICS[type(sample)], sample_message(make, sample, "camera")
        if encode and isinstance(sample, Frame):
            message = encode(sample.image, message.header)
            topic += "/compressed" if hasattr(message, "format") else ""
        yield topic, message, sample.received_ns


def save(path, samples, encode=None, **storage):
    return save_messages(path, as_messages(samples, encode), **storage)


def save_messages(path, messages, storage="mcap", compression="none"):
    """A message may be a pair of a type's name and bytes, to store what no publisher should."""
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
    mode = rosbag2.CompressionMode[compression.upper()]
    writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    _write(writer, messages, typestore(), typestore().serialize_cdr)
    return path


def save_ros1(path, samples, compression=None):
    store = get_typestore(Stores.ROS1_NOETIC)

    def make(type_name, **values):
        sequence = {"seq": 0} if type_name.endswith("Header") else {}
        return store.types[type_name](**sequence, **values)

    writer = rosbag1.Writer(path)
    if compression:
        writer.set_compression(writer.CompressionFormat[compression.upper()])
    _write(writer, as_messages(samples, make=make), store, store.serialize_ros1)
    return path


def _write(writer, messages, store, serialize):
    connections = {}
    with writer:
        for topic, message, time_ns in messages:
            if not isinstance(message, tuple):
                message = message.__msgtype__, serialize(message, message.__msgtype__)
            type_name, data = message
            if topic not in connections:
                unknown = {"msgdef": "", "rihs01": "RIHS01_" + "0" * 64}
                definition = {"typestore": store} if type_name in store.types else unknown
                connections[topic] = writer.add_connection(topic, type_name, **definition)
            writer.write(connections[topic], time_ns, data)


def frames_of(samples):
    return [each for each in samples if isinstance(each, Frame)]


def brief():
    """One second of the visit."""
    return [each for each in visit() if each.received_ns < visit()[0].received_ns + 10**9]
