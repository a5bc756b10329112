import struct
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.depth_messages import decompressed, remove_pixels, to_depth_frame
from selfsense_ros.io.messages import COMPRESSED_IMAGE, header_message
from support.depth_scenes import depth_message, drawn, room

SHAPE = (6, 8)
FORMS = st.sampled_from(["16UC1", "32FC1", "cloud"])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(FORMS, st.sampled_from("<>"), st.integers(0, 5))
def test_only_the_removed_pixels_coordinates_change(form, order, padding):
    message = depth_message(room(SHAPE), 5, form, order=order, padding=padding)
    before, pixels = message.data.copy(), drawn(SHAPE, (1, 2, 4, 4))
    depth = to_depth_frame(message, 0).depth
    assert depth / (1000 if form == "16UC1" else 1) == pytest.approx(room(SHAPE), abs=1e-3)
    remove_pixels(message, pixels)
    assert np.array_equal(~(depth > 0), pixels > 0)
    step, coordinates = {"16UC1": (2, 2), "32FC1": (4, 4), "cloud": (20, 12)}[form]
    may_change = (pixels[..., None] > 0) & (np.arange(step) < coordinates)
    may_change = np.pad(may_change.reshape(SHAPE[0], -1), ((0, 0), (0, padding))).ravel()
    assert np.array_equal(message.data[~may_change], before[~may_change])
    assert not getattr(message, "is_dense", False)


@pytest.mark.parametrize(
    ("form", "changes", "cause"),
    [
        ("16UC1", {"encoding": "rgb8"}, "not depth"),
        ("16UC1", {"step": 3}, "does not fit"),
        ("32FC1", {"height": 7}, "does not fit"),
        ("32FC1", {"height": 0}, "does not fit"),
        ("32FC1", {"height": 10**8}, "past the limit"),
        ("cloud", {"height": 1, "width": 48}, "not organised"),
        ("cloud", {"fields": []}, "x, y and z"),
        ("cloud", {"point_step": 8}, "does not fit"),
    ],
)
def test_malformed_depth_is_named(form, changes, cause):
    with pytest.raises(SelfsenseError, match=cause):
        to_depth_frame(replace(depth_message(room(SHAPE), 5, form), **changes), 0)


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
def test_compressed_depth(encoding):
    metres, scale, offset = room(SHAPE), 10100.0, -1009.0
    stored = np.rint(1000 * metres if encoding == "16UC1" else scale / metres + offset)
    stored[0, 0] = 0
    data = struct.pack("<iff", 0, scale, offset) + bytes(cv2.imencode(".png", np.uint16(stored))[1])
    message = bag_message(
        COMPRESSED_IMAGE,
        header=header_message(bag_message, 5),
        format=f"{encoding}; compressedDepth png",
        data=np.frombuffer(data, np.uint8),
    )
    depth = to_depth_frame(decompressed(bag_message, message), 0).depth.ravel()
    assert not depth[0] > 0
    assert depth[1:] / (1000 if encoding == "16UC1" else 1) == pytest.approx(metres.flat[1:], 1e-3)
    with pytest.raises(SelfsenseError, match="not depth as PNG"):
        decompressed(bag_message, replace(message, data=message.data[:12]))
