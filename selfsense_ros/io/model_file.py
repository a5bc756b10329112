"""Model files: safetensors arrays, a JSON header and a checksum of both. Nothing in one runs."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.learned.migration import migrated
from selfsense_ros.core.body.methods import open_attenuator, open_predictor
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import MAX_JOINTS, MAX_MODEL_BYTES, check_image_limit
from selfsense_ros.core.model import Kind, Method, Model
from selfsense_ros.io.outputs import atomic_output

FORMAT_VERSION = 4


class _Header(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    kind: Kind
    method: Method
    joint_names: tuple[str, ...] = Field(min_length=1, max_length=MAX_JOINTS)
    image_size: tuple[PositiveInt, PositiveInt]
    lag_s: float = Field(ge=-60, le=60)
    thresholds: dict[str, float]
    settings: dict[str, Any]
    quality: dict[str, float]
    dropped_joints: tuple[str, ...] = ()


def save_model(model: Model, path: Path | str, force: bool = False) -> None:
    header = _header_text(model)
    arrays = {name: np.asarray(array, order="C") for name, array in model.arrays.items()}
    metadata = {
        "selfsense_format": str(FORMAT_VERSION),
        "header": header,
        "sha256": _checksum(header, arrays),
    }
    data = safetensors.numpy.save(arrays, metadata)
    _check_size(len(data), path)
    with atomic_output(Path(path), force) as staged:
        staged.write_bytes(data)


def load_model(path: Path | str, kind: Kind | None = None) -> Model:
    """With `kind`, the model must be of that kind and fit for use."""
    path = Path(path)
    if not path.is_file():
        raise SelfsenseError(f"There is no model file {path}; make one with `selfsense learn`.")
    _check_size(path.stat().st_size, path)
    try:
        model = _read(path)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise SelfsenseError(
            f"{path} is damaged or not a selfsense model; restore it from a copy, or learn again."
        ) from error
    if kind and model.kind != kind:
        raise SelfsenseError(
            f"{path} is a {model.kind} model, but a {kind} model is needed; "
            f"make one with `selfsense learn --kind {kind}`."
        )
    if kind:
        try:
            _check_arrays(model)
        except (LookupError, TypeError, ValueError, RuntimeError, cv2.error) as error:
            raise SelfsenseError(
                f"{path} does not hold what the {model.method} method needs; learn again."
            ) from error
    return model


def looks_like_model(path: Path) -> bool:
    """Whether `path` starts as safetensors does: a length, and then JSON."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[8:] == b"{"


def model_id(model: Model) -> str:
    """A short checksum, the same before saving and after loading."""
    return _checksum(_header_text(model), model.arrays)[:16]


def _read(path: Path) -> Model:
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
        version = int(metadata["selfsense_format"])
        if version > FORMAT_VERSION:
            raise SelfsenseError(
                f"{path} has model format {version}, newer than this release's {FORMAT_VERSION}; "
                "upgrade selfsense."
            )
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if version < 1 or _checksum(metadata["header"], arrays) != metadata["sha256"]:
        raise ValueError("wrong checksum")
    header = _Header.model_validate_json(metadata["header"])
    if (header.kind, header.method) == ("body", "learned"):
        arrays = migrated(arrays, version)
    return Model(**dict(header), arrays=arrays)


def _check_arrays(model: Model) -> None:
    """Opens the model's parts, so that arrays that don't fit its method fail now."""
    check_image_limit(*model.image_size)
    if model.kind == "face":
        from selfsense_ros.core.face.mirror_test import try_out

        try_out(model)
        return
    pose = np.zeros(len(model.joint_names))
    open_predictor(model).expect(pose, pose)
    open_attenuator(model)


def _header_text(model: Model) -> str:
    names = (field.name for field in fields(Model) if field.name != "arrays")
    return _Header(**{name: getattr(model, name) for name in names}).model_dump_json()


def _checksum(header: str, arrays: dict[str, Array]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _check_size(size: int, path: Path | str) -> None:
    if size > MAX_MODEL_BYTES:
        raise SelfsenseError(
            f"{path} is {size >> 20} MiB, past the limit of {MAX_MODEL_BYTES >> 20} MiB "
            "for a model; check that it is the right file."
        )
