"""The bag that `analyze` writes: what the live nodes would have published."""

from pathlib import Path
from typing import Literal, NamedTuple

from selfsense_ros.core.arrays import Image
from selfsense_ros.core.body.monitor import FrameResult
from selfsense_ros.core.body.working_size import WORKING_PIXELS
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.bag_writer import BagWriter
from selfsense_ros.io.body_messages import Result, result_message
from selfsense_ros.io.messages import IMAGE, compressed_image_message, header_message, image_message
from selfsense_ros.io.object_messages import surprise_message, tracks_message
from selfsense_ros.io.outputs import free_bytes
from selfsense_ros.io.recording import Recording
from selfsense_ros.report.filtered_depth import FilteredDepth
from selfsense_ros.report.video import MAX_BYTES as MAX_VIDEO_BYTES

Images = Literal["auto", "raw", "compressed", "none"]

MAX_RAW_BYTES = 2e9
MASKS = ("self_mask", "external_mask", "held_mask", "presence_mask")
RAW_BYTES_PER_PIXEL = 8.0
"""Of the two pictures and the first two masks."""
BYTES_PER_PIXEL = {"raw": 10.0, "compressed": 0.5, "none": 0.0}
"""Of all images together, by how the pictures are stored."""
RESULT_BYTES = 4 * WORKING_PIXELS


class Storage(NamedTuple):
    pictures: Images
    masks: Images


def choose_storage(
    images: Images, recording: Recording, size: tuple[int, int], folder: Path
) -> Storage:
    """Resolve `auto`, and refuse outputs that `folder` has no room for."""
    frames = recording.camera.count
    pixels = frames * size[0] * size[1]
    storage = Storage(images, images)
    if images == "auto":
        masks: Images = "raw" if pixels * RAW_BYTES_PER_PIXEL <= MAX_RAW_BYTES else "compressed"
        storage = Storage(masks if recording.camera.type_name == IMAGE else "compressed", masks)
    needed = pixels * BYTES_PER_PIXEL[storage.pictures] + frames * RESULT_BYTES
    if (needed := needed + 2 * MAX_VIDEO_BYTES) > (free := free_bytes(folder)):
        smaller = {"raw": "compressed", "compressed": "none"}.get(storage.pictures)
        raise SelfsenseError(
            f"The results need about {needed / 1e6:,.0f} MB but {folder} has {free / 1e6:,.0f} MB "
            f"free; make room{f', or use --images {smaller}' if smaller else ''}."
        )
    return storage


class ResultBag:
    def __init__(
        self, writer: BagWriter, storage: Storage, model_id: str, depth: FilteredDepth | None
    ) -> None:
        self._writer, self._storage, self._model_id, self._depth = writer, storage, model_id, depth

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
        clear = bag_message("std_msgs/msg/Bool", data=bool(result.agency.clear))
        self._writer.write("/selfsense/clear", clear, time_ns)
        if self._depth:
            self._depth.add(result, frame_id, self._writer, time_ns)
        images = {name: getattr(result, name) for name in MASKS}
        images |= {"enhanced/image": result.enhanced, "overlay/image": overlay}
        for name, image in images.items():
            form = self._storage.masks if name in MASKS else self._storage.pictures
            if form == "raw":
                message = image_message(bag_message, image, header)
                self._writer.write(f"/selfsense/{name}", message, time_ns)
            elif form == "compressed":
                message = compressed_image_message(bag_message, image, header)
                self._writer.write(f"/selfsense/{name}/compressed", message, time_ns)
