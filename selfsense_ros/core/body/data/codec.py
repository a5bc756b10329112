"""Pictures as compressed bytes, for the frames that are kept while learning and in a model."""

import cv2

from selfsense_ros.core.arrays import Array, Image

JPEG_QUALITY = 92


def to_jpeg(image: Image) -> Array:
    return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].ravel()


def to_png(layer: Array) -> Array:
    return cv2.imencode(".png", layer, (cv2.IMWRITE_PNG_COMPRESSION, 6))[1].ravel()


def decoded(data: Array) -> Array:
    picture = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise ValueError("not a picture")
    return picture
