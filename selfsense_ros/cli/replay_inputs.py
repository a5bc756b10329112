"""Tells replay.launch.py what a bag holds, as its own Python has no library to read one."""

import json
import sys
from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.messages import COMPRESSED_IMAGE, IMAGE, JOINT_TRAJECTORY
from selfsense_ros.io.model_file import load_model
from selfsense_ros.io.recording import Recording


def main() -> None:
    """Arguments: the bag, and then the launch's `image`, `joint_states` and `model`."""
    bag, image, joints, model = sys.argv[1:]
    try:
        recording = Recording(bag, image or None, [name for name in joints.split(",") if name])
        kind = load_model(Path(model).expanduser()).kind if model else "body"
    except (SelfsenseError, OSError) as error:
        sys.exit(str(error))
    if recording.camera.type_name not in (IMAGE, COMPRESSED_IMAGE):
        sys.exit("Replay needs a bag of images; use `selfsense analyze` for video and data sets.")
    compressed = recording.camera.type_name == COMPRESSED_IMAGE
    topics = {recording.camera.name: "image" + "/compressed" * compressed}
    topics |= {topic.name: "joint_states" for topic in recording.joints}
    for topic in recording.commands:
        is_trajectory = topic.type_name == JOINT_TRAJECTORY
        topics[topic.name] = "joint_trajectory" if is_trajectory else "controller_state"
    print(json.dumps({"kind": kind, "duration_s": recording.bag.duration_s, "topics": topics}))
