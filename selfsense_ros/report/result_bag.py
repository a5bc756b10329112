"""The bag that `analyze` writes: what the live nodes would have published."""

from pathlib import Path
from typing import Literal, TypeAlias

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.monitor import FrameResult
from selfsense_ros.core.body.working_size import WORKING_PIXELS
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.body_messages import Result, result_message
from selfsense_ros.io.messages import compressed_image_message, header_message, image_message
from selfsense_ros.io.object_messages import surprise_message, tracks_message
from selfsense_ros.io.outputs import free_bytes
from selfsense_ros.report.video import MAX_BYTES as MAX_VIDEO_BYTES

Images: TypeAlias = Literal["auto", "raw", "compressed", "none"]

MAX_RAW_BYTES = 2e9
BYTES_PER_PIXEL = {"raw": 8.0, "compressed": 0.5, "none": 0.0}
"""Of two colour images and two masks together."""
RESULT_BYTES = 4 * WORKING_PIXELS


def choose_images(images: Images, frames: int, size: tuple[int, int], folder: Path) -> Images:
    """Resolve `auto`, and refuse outputs that `folder` has no room for."""
    pixels = frames * size[0] * size[1]
    if images == "auto":
        images = "raw" if pixels * BYTES_PER_PIXEL["raw"] <= MAX_RAW_BYTES else "compressed"
    needed = pixels * BYTES_PER_PIXEL[images] + frames * RESULT_BYTES + 2 * MAX_VIDEO_BYTES
    if needed > (free := free_bytes(folder)):
        smaller = {"raw": "compressed", "compressed": "none"}.get(images)
        raise SelfsenseError(
            f"The results need about {needed / 1e6:,.0f} MB but {folder} has {free / 1e6:,.0f} MB "
            f"free; make room{f', or use --images {smaller}' if smaller else ''}."
        )
    return images


class ResultBag:
    def __init__(self, writer: BagWriter, images: Images, model_id: str) -> None:
        self._writer, self._images, self._model_id = writer, images, model_id

    def add(self, result: FrameResult, overlay: Image, frame_id: str, time_ns: int) -> None:
        stages: dict[str, Result] = {
            "motion_grid": result.grid,
            "prediction": result.prediction,
            "residual": result.residual,
            "agency": result.agency,
        }
        for name, stage in stages.items():
            message = result_message(bag_message, stage, frame_id, self._model_id)
            self._writer.write(f"/selfsense/{name}", message, time_ns)
        header = header_message(bag_message, result.frame.time_ns, frame_id)
        tracks = tracks_message(bag_message, result.objects, header)
        self._writer.write("/selfsense/tracks", tracks, time_ns)
        for surprise in result.objects.surprises:
            message = surprise_message(bag_message, surprise, header)
            self._writer.write("/selfsense/surprise", message, time_ns)
        if self._images == "none":
            return
        raw = self._images == "raw"
        encode, suffix = (image_message, "") if raw else (compressed_image_message, "/compressed")
        for name, image in {
            "self_mask": result.self_mask,
            "external_mask": result.external_mask,
            "enhanced/image": result.enhanced,
            "overlay/image": overlay,
        }.items():
            message = encode(bag_message, image, header)
            self._writer.write(f"/selfsense/{name}{suffix}", message, time_ns)
