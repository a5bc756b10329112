"""Models and recordings in words, for the terminal and the report."""

from collections.abc import Mapping, Sequence

from selfsense_ros.core.body.quality import MASK_IOU, grade
from selfsense_ros.core.model import Model
from selfsense_ros.io.model_file import model_id
from selfsense_ros.io.recording import Recording

LISTED_JOINTS = 30


def model_facts(model: Model) -> dict[str, str]:
    facts = {
        "Model": f"{model.kind}, {model.method} method",
        "Checksum": model_id(model),
        "Image size": "{}x{}".format(*model.image_size),
        "Joints": ", ".join(model.joint_names),
        **({"Joints dropped": _some(model.dropped_joints)} if model.dropped_joints else {}),
        "Camera lag": f"{round(1000 * model.lag_s)} ms",
    } | {_capitalised(name): _figure(value) for name, value in model.quality.items()}
    return facts | ({"Mask": grade(model)} if MASK_IOU in model.quality else {})


def recording_facts(recording: Recording) -> dict[str, str]:
    return {
        "Camera": recording.camera.name,
        "Joint states": ", ".join(topic.name for topic in recording.joints),
        "Commands": ", ".join(topic.name for topic in recording.commands) or "none",
    }


def split_health(health: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """A stage's `health()` as facts and warnings."""
    warnings = {name: text for name, text in health.items() if name.startswith("warning")}
    facts = {_capitalised(name): text for name, text in health.items() if name not in warnings}
    return facts, list(map(_capitalised, warnings.values()))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED_JOINTS} more" if len(names) > LISTED_JOINTS else ""
    return f"{', '.join(names[:LISTED_JOINTS])}{more}; the picture hardly depends on them"


def _capitalised(name: str) -> str:
    return name[:1].upper() + name[1:]


def _figure(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
