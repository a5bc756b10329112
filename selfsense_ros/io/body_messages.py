"""The four body stages' results to and from the messages of the same names."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.body.results import (
    GRID_SHAPE,
    Agency,
    Calibration,
    Commanded,
    Expectation,
    MotionGrid,
    Prediction,
    Residual,
)
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.messages import NO_VALUES, Make, header_message, time_message, to_ns

type Result = MotionGrid | Prediction | Residual | Agency

NO_EXPECTATION = Expectation(NO_VALUES, NO_VALUES, NO_VALUES, 0.0, NO_VALUES)


def result_message(make: Make, result: Result, frame_id: str = "", model_id: str = "") -> Any:
    """`model_id`, from `model_file.model_id`, goes into a Prediction."""
    values: dict[str, Any]
    if isinstance(result, MotionGrid):
        values = {
            "received": time_message(make, result.received_ns),
            "cells": _flat(result.cells, np.float32),
            "interval_s": float(result.interval_s),
            "repeated": bool(result.repeated),
            "stamped": bool(result.stamped),
            "unchanged": bool(result.unchanged),
            "blind": result.blind,
        }
    else:
        values = {"known": bool(result.known), "reason": result.reason}
    if isinstance(result, Residual | Agency):
        values |= {
            "prediction_error": float(result.prediction_error),
            "cause": result.cause,
            "present": bool(result.present),
        }
    if isinstance(result, Prediction):
        values |= {
            "model_id": model_id,
            "lag_s": float(result.lag_s),
            "pose": _flat(result.pose, np.float64),
            "movement": _flat(result.movement, np.float64),
            "commanded": int(result.commanded),
            "expected": _expectation_message(make, result.expected or NO_EXPECTATION),
        }
    elif isinstance(result, Residual):
        calibration = {name: float(value) for name, value in asdict(result.calibration).items()}
        values |= {
            "cells": _flat(result.cells, np.float32),
            "evidence": float(result.evidence),
            "calibration": make("selfsense_ros/msg/Calibration", **calibration),
        }
    elif isinstance(result, Agency):
        values |= {
            "external": bool(result.external),
            "external_score": float(result.external_score),
            "p_external": float(result.p_external),
        }
    header = header_message(make, result.stamp_ns, frame_id)
    return make(f"selfsense_ros/msg/{type(result).__name__}", header=header, **values)


def to_motion_grid(message: Any) -> MotionGrid:
    return MotionGrid(
        stamp_ns=to_ns(message.header.stamp),
        received_ns=to_ns(message.received),
        cells=_shaped(message.cells, GRID_SHAPE),
        interval_s=message.interval_s,
        repeated=message.repeated,
        stamped=message.stamped,
        unchanged=message.unchanged,
        blind=message.blind,
    )


def to_prediction(message: Any) -> Prediction:
    if message.commanded not in list(Commanded):
        raise SelfsenseError(f"A prediction has commanded = {message.commanded}; use 0, 1 or 2.")
    return Prediction(
        stamp_ns=to_ns(message.header.stamp),
        known=message.known,
        reason=message.reason,
        lag_s=message.lag_s,
        pose=np.array(message.pose),
        movement=_shaped(message.movement, (len(message.pose),)),
        commanded=Commanded(message.commanded),
        expected=_to_expectation(message.expected) if len(message.pose) else None,
    )


def to_residual(message: Any) -> Residual:
    given = message.calibration
    return Residual(
        stamp_ns=to_ns(message.header.stamp),
        known=message.known,
        reason=message.reason,
        cells=_shaped(message.cells, GRID_SHAPE),
        prediction_error=message.prediction_error,
        evidence=message.evidence,
        calibration=Calibration(given.smoothing_s, given.threshold, given.slope, given.intercept),
        cause=message.cause,
        present=message.present,
    )


def to_agency(message: Any) -> Agency:
    return Agency(
        stamp_ns=to_ns(message.header.stamp),
        known=message.known,
        reason=message.reason,
        external=message.external,
        external_score=message.external_score,
        p_external=message.p_external,
        prediction_error=message.prediction_error,
        cause=message.cause,
        present=message.present,
    )


def _expectation_message(make: Make, expected: Expectation) -> Any:
    height, width = expected.body.shape if expected.body.size else (0, 0)
    return make(
        "selfsense_ros/msg/Expectation",
        grid=_flat(expected.grid, np.float32),
        width=width,
        height=height,
        body=_flat(expected.body, np.uint8),
        look=_flat(expected.look, np.uint8),
        uncertainty=float(expected.uncertainty),
        camera_rotation=_flat(expected.camera_rotation, np.float64),
    )


def _to_expectation(message: Any) -> Expectation:
    size = (message.height, message.width)
    return Expectation(
        grid=_shaped(message.grid, GRID_SHAPE),
        body=_shaped(message.body, size),
        look=_shaped(message.look, (*size, 3)),
        uncertainty=message.uncertainty,
        camera_rotation=_shaped(message.camera_rotation, (3,)),
    )


def _flat(values: ArrayLike, dtype: DTypeLike) -> Array:
    return np.asarray(values, dtype).ravel()


def _shaped(values: Any, shape: tuple[int, ...]) -> Array:
    try:
        return np.array(values).reshape(shape)
    except ValueError as error:
        raise SelfsenseError(
            f"A message has {len(values)} values for an array of shape {shape}; "
            "run the same release of selfsense in every node."
        ) from error
