"""Image and CompressedImage messages, from rclpy or a bag, as blue-green-red arrays."""

import io
from typing import Any

import cv2
import numpy as np
from PIL.Image import DecompressionBombError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from selfsense_ros.core.arrays import Array, Image, Mask
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import PAST_IMAGE_LIMIT, check_image_limit

# Channels, and OpenCV's conversion, which names a mosaic by its second row.
EIGHT_BIT = {
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "bgr8": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb8": (1, cv2.COLOR_BAYER_BG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BAYER_RG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BAYER_GR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BAYER_GB2BGR),
}
SIXTEEN_BIT = {name.replace("8", "16"): form for name, form in EIGHT_BIT.items()}
YUV = {
    **dict.fromkeys(("uyvy", "yuv422"), (2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (2, cv2.COLOR_YUV2BGR_YUYV)),
    "nv12": (1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, cv2.COLOR_YUV2BGR_NV21),
}
ENCODINGS = EIGHT_BIT | SIXTEEN_BIT | YUV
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
    if encoding not in ENCODINGS:
        cause = "holds depth" if encoding in DEPTH else "is not supported"
        raise SelfsenseError(
            f"The image encoding {encoding!r} {cause}; use one of {', '.join(sorted(ENCODINGS))}."
        )
    check_image_limit(width, height)
    bits, channels = 16 if encoding in SIXTEEN_BIT else 8, ENCODINGS[encoding][0]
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
    return _to_bgr(pixels.reshape(rows, width, channels), encoding)


def decode_compressed(data: Array, format_: str, depth: BitDepth | None = None) -> Image:
    """`format_` is "jpeg", "png" or image_transport's "rgb8; jpeg compressed bgr8"."""
    source = format_.partition(";")[0].strip()
    if "compressedDepth" in format_ or source in DEPTH:
        raise SelfsenseError(f"The image format {format_!r} holds depth; use a colour camera.")
    mosaic = source.startswith("bayer") and source in ENCODINGS and "bgr" not in format_[10:]
    picture = open_picture(file := io.BytesIO(data.tobytes()), format_)
    image = None
    if not (isinstance(picture, JpegImageFile) and _is_torn(picture, file)):
        mode = cv2.IMREAD_GRAYSCALE if mosaic else cv2.IMREAD_COLOR
        image = cv2.imdecode(data, mode | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise SelfsenseError(f"A {format_!r} image is cut off or damaged; check the camera driver.")
    if image.dtype == np.uint16:
        image = (depth or BitDepth()).to_bytes(image)
    return _to_bgr(image, source if mosaic else "rgb8" if "compressed rgb" in format_ else "bgr8")


def open_picture(file: io.BytesIO, format_: str) -> JpegImageFile | PngImageFile:
    """Reads only the header, and refuses a picture that is too large to decode."""
    reader = PngImageFile if file.getvalue().startswith(b"\x89PNG") else JpegImageFile
    try:
        picture = reader(file)
    except DecompressionBombError as error:
        raise SelfsenseError(f"A {format_!r} image is {PAST_IMAGE_LIMIT}") from error
    except (SyntaxError, OSError, ValueError) as error:
        raise SelfsenseError(
            f"A {format_!r} image is not a readable JPEG or PNG; use one of those, or raw images."
        ) from error
    check_image_limit(*picture.size)
    return picture


def _is_torn(picture: JpegImageFile, file: io.BytesIO) -> bool:
    """`file` is the picture's own, read as far as its header. OpenCV would paint the rest grey."""
    end = file.getvalue().find(JPEG_END, file.tell())
    if end < 0 or picture.info.get("progressive"):
        return end < 0
    # libjpeg takes an early end marker in its stride. Without one it runs out, and fails.
    file.seek(end)
    file.write(JPEG_READ_AHEAD)
    file.truncate()
    picture.draft("L", (1, 1))
    try:
        picture.load()
    except (OSError, ValueError):
        return True
    return False


def _to_bgr(pixels: Array, encoding: str) -> Image:
    conversion = ENCODINGS[encoding][1]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
