"""Image and CompressedImage messages, from rclpy or a bag, as blue-green-red arrays."""

import io
from typing import Any

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from rosbags.image.image import ENCODINGMAP, convert_color

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import check_image_limit

# What cv_bridge calls an array that it was given no encoding for.
ALIASES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}
PLANAR = {"nv12", "nv21"}
DEPTH = {"16UC1", "32FC1"}
JPEG_SCAN, JPEG_END = b"\xff\xda", b"\xff\xd9"


def decode_image(message: Any) -> Image:
    """The result may be a read-only view of the message's data."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return decode_compressed(data, message.format)
    return _decode_raw(data, message)


def decode_mask(message: Any) -> Mask:
    """One of the graph's own mono8 images."""
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width)


def _decode_raw(data: Array, message: Any) -> Image:
    width, height, step = message.width, message.height, message.step
    encoding = ALIASES.get(message.encoding, message.encoding)
    if encoding not in ENCODINGMAP:
        cause = "holds depth" if encoding in DEPTH else "is not supported"
        raise SelfsenseError(
            f"The image encoding {encoding!r} {cause}; use one of {', '.join(ENCODINGMAP)}."
        )
    check_image_limit(width, height)
    bits, _, _, channels = ENCODINGMAP[encoding]
    planar = encoding in PLANAR
    form = f"A {width}x{height} {encoding} image"
    if not width or not height:
        raise SelfsenseError(f"{form} is empty; check the camera driver.")
    if (planar and height % 2) or ((planar or channels == 2) and width % 2):
        raise SelfsenseError(f"{form} needs even sides; check the camera driver.")

    row_bytes = width * channels * bits // 8
    rows = height * 3 // 2 if planar else height
    if step < row_bytes:
        raise SelfsenseError(
            f"{form} needs a step of {row_bytes} bytes but has {step}; check the camera driver."
        )
    if len(data) < rows * step:
        raise SelfsenseError(
            f"{form} needs {rows * step} bytes but has {len(data)}; check the camera driver."
        )
    pixels = data[: rows * step].reshape(rows, step)[:, :row_bytes]
    if bits == 16:
        # The high byte is a fixed scale. Scaling each frame to its range would invent motion.
        pixels = pixels[:, (0 if message.is_bigendian else 1) :: 2]
        encoding = _eight_bit(encoding)
    pixels = np.ascontiguousarray(pixels).reshape(rows, width, channels)
    return convert_color(pixels, encoding, "bgr8")


def decode_compressed(data: Array, format_: str) -> Image:
    """`format_` is "jpeg", "png" or image_transport's "rgb8; jpeg compressed bgr8"."""
    source = format_.partition(";")[0].strip()
    if "compressedDepth" in format_ or source in DEPTH:
        raise SelfsenseError(f"The image format {format_!r} holds depth; use a colour camera.")
    check_complete_and_small(data.tobytes(), format_)

    mosaic = source.startswith("bayer") and source in ENCODINGMAP and "bgr" not in format_[10:]
    mode = cv2.IMREAD_GRAYSCALE if mosaic else cv2.IMREAD_COLOR
    image = cv2.imdecode(data, mode | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise SelfsenseError(f"A {format_!r} image is damaged; check the camera driver.")
    if mosaic:
        return convert_color(image, _eight_bit(source), "bgr8")
    return convert_color(image, "rgb8" if "compressed rgb" in format_ else "bgr8", "bgr8")


def check_complete_and_small(data: bytes, format_: str) -> None:
    reader = PngImageFile if data.startswith(b"\x89PNG") else JpegImageFile
    try:
        size = reader(io.BytesIO(data)).size
    except (SyntaxError, OSError, ValueError) as error:
        raise SelfsenseError(
            f"A {format_!r} image is not a readable JPEG or PNG; use one of those, or raw images."
        ) from error
    check_image_limit(*size)
    # Older OpenCV paints the missing part grey, which would look like motion.
    if reader is JpegImageFile and data.rfind(JPEG_END) < data.rfind(JPEG_SCAN):
        raise SelfsenseError(f"A {format_!r} image is cut off or damaged; check the camera driver.")


def _eight_bit(encoding: str) -> str:
    return encoding.replace("16", "8")
