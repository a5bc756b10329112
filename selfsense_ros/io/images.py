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
JPEG_END = b"\xff\xd9"
JPEG_READ_AHEAD = bytes(16)
SENSOR_BITS = (10, 12, 16)


class BitDepth:
    """How many bits one camera's 16-bit pictures use: the fewest that have held all so far.

    It never falls, since scaling each frame to its own range would invent motion.
    """

    def __init__(self) -> None:
        self._brightest = 0

    def to_bytes(self, pixels: Array) -> Array:
        self._brightest = max(self._brightest, int(pixels.max()))
        bits = next(bits for bits in SENSOR_BITS if self._brightest < 2**bits)
        return (pixels >> (bits - 8)).astype(np.uint8)


def decode_image(message: Any, depth: BitDepth | None = None) -> Image:
    """The result may be a read-only view of the message's data. Give a stream one `depth`."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        return decode_compressed(data, message.format, depth)
    return _decode_raw(data, message, depth or BitDepth())


def decode_mask(message: Any) -> Mask:
    """One of the graph's own mono8 images."""
    return np.frombuffer(message.data, np.uint8).reshape(message.height, message.width)


def _decode_raw(data: Array, message: Any, depth: BitDepth) -> Image:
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
    pixels = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    if bits == 16:
        pixels = depth.to_bytes(pixels.view(">u2" if message.is_bigendian else "<u2"))
        encoding = _eight_bit(encoding)
    return convert_color(pixels.reshape(rows, width, channels), encoding, "bgr8")


def decode_compressed(data: Array, format_: str, depth: BitDepth | None = None) -> Image:
    """`format_` is "jpeg", "png" or image_transport's "rgb8; jpeg compressed bgr8"."""
    source = format_.partition(";")[0].strip()
    if "compressedDepth" in format_ or source in DEPTH:
        raise SelfsenseError(f"The image format {format_!r} holds depth; use a colour camera.")
    mosaic = source.startswith("bayer") and source in ENCODINGMAP and "bgr" not in format_[10:]
    picture = open_picture(file := io.BytesIO(data.tobytes()), format_)
    if isinstance(picture, JpegImageFile):
        image = _decode_jpeg(picture, file, mosaic)
    else:
        mode = cv2.IMREAD_GRAYSCALE if mosaic else cv2.IMREAD_COLOR
        image = cv2.imdecode(data, mode | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise SelfsenseError(f"A {format_!r} image is cut off or damaged; check the camera driver.")
    if image.dtype == np.uint16:
        image = (depth or BitDepth()).to_bytes(image)
    if mosaic:
        return convert_color(image, _eight_bit(source), "bgr8")
    return convert_color(image, "rgb8" if "compressed rgb" in format_ else "bgr8", "bgr8")


def open_picture(file: io.BytesIO, format_: str) -> JpegImageFile | PngImageFile:
    """Reads only the header, and refuses a picture that is too large to decode."""
    reader = PngImageFile if file.getvalue().startswith(b"\x89PNG") else JpegImageFile
    try:
        picture = reader(file)
    except (SyntaxError, OSError, ValueError) as error:
        raise SelfsenseError(
            f"A {format_!r} image is not a readable JPEG or PNG; use one of those, or raw images."
        ) from error
    check_image_limit(*picture.size)
    return picture


def _decode_jpeg(picture: JpegImageFile, file: io.BytesIO, grey: bool) -> Array | None:
    """`file` is the picture's own, read as far as its header. Unlike OpenCV, Pillow is silent."""
    end = file.getvalue().find(JPEG_END, file.tell())
    if end < 0:
        return None
    if not picture.info.get("progressive"):
        # At an early end marker libjpeg paints the rest grey. Without one it runs out, and fails.
        file.seek(end)
        file.write(JPEG_READ_AHEAD)
        file.truncate()
    try:
        if grey:
            return np.asarray(picture.convert("L"))
        # RGBX is how Pillow holds colours, and so the quickest way out.
        colours = (picture if picture.mode == "RGB" else picture.convert("RGB")).tobytes(
            "raw", "RGBX"
        )
    except (OSError, ValueError):
        return None
    pixels = np.frombuffer(colours, np.uint8).reshape(picture.height, picture.width, 4)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR)


def _eight_bit(encoding: str) -> str:
    return encoding.replace("16", "8")
