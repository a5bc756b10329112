"""Finding the camera and the joints among a data set's features."""

import math
import re
from collections.abc import Sequence
from typing import Any

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_joint_limit
from selfsense_ros.io.lerobot.data_set import DataSet
from selfsense_ros.io.lerobot.metadata import Feature

USUAL_STATE = "observation.state"
STATE = re.compile("state|joint|qpos|proprio|agent_pos|gripper", re.IGNORECASE)
NOT_A_POSITION = re.compile(r"action|next\.|environment|vel|effort|torque|force", re.IGNORECASE)


def find_camera(data_set: DataSet, name: str | None) -> str:
    features = data_set.info.features
    cameras = [key for key, x in features.items() if x.is_picture and not x.is_depth]
    if not cameras:
        raise SelfsenseError(f"{data_set.path} has no colour camera, only {', '.join(features)}.")
    if name:
        return _named(data_set, cameras, "camera", name)
    cameras = [key for key in cameras if "depth" not in key.lower()] or cameras
    cameras = [key for key in cameras if _is_downloaded(data_set, key)] or cameras
    if len(cameras) > 1:
        raise SelfsenseError(
            f"{data_set.path} has several cameras: {', '.join(cameras)}; choose one with --image."
        )
    return cameras[0]


def find_states(data_set: DataSet, names: Sequence[str]) -> list[str]:
    columns = [key for key, feature in data_set.info.features.items() if not feature.is_picture]
    if names:
        return list(dict.fromkeys(_named(data_set, columns, "feature", name) for name in names))
    if USUAL_STATE in columns:
        return [USUAL_STATE]
    states = [key for key in columns if STATE.search(key) and not NOT_A_POSITION.search(key)]
    if len(states) != 1:
        raise SelfsenseError(
            f"{data_set.path} has no {USUAL_STATE}; choose the joint positions from "
            f"{', '.join(states or columns)} with --joints, once for each that you want."
        )
    return states


def joint_names(states: dict[str, Feature]) -> dict[str, list[str]]:
    """By feature. Joints without a name of their own are numbered."""
    sizes = {key: math.prod(side or 1 for side in x.shape) for key, x in states.items()}
    check_joint_limit(sum(sizes.values()))
    names = {}
    for key, size in sizes.items():
        given = _flattened(states[key].names)
        is_usable = len(given) == len(set(given)) == size
        names[key] = given if is_usable else [f"{key}.{index}" for index in range(size)]
    if len({name for own in names.values() for name in own}) < sum(sizes.values()):
        return {key: [f"{key}.{name}" for name in own] for key, own in names.items()}
    return names


def _flattened(names: Any) -> list[str]:
    """Data sets have a list, a list in a list, or a list under a key such as "motors"."""
    if isinstance(names, dict | list):
        parts = names.values() if isinstance(names, dict) else names
        return [name for part in parts for name in _flattened(part)]
    return [names] if isinstance(names, str) else []


def _is_downloaded(data_set: DataSet, camera: str) -> bool:
    return any(
        camera not in x.clips or data_set.has(x.clips[camera].path) for x in data_set.episodes
    )


def _named(data_set: DataSet, keys: Sequence[str], what: str, name: str) -> str:
    found = [name] if name in keys else [key for key in keys if key.endswith(f".{name}")]
    if len(found) != 1:
        raise SelfsenseError(
            f"{data_set.path} has no {what} {name}; choose from {', '.join(found or keys)}."
        )
    return found[0]
