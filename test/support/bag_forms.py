"""The forms in which cameras and recorders really save one and the same recording."""

import shutil
from functools import partial

import cv2
import numpy as np

from selfsense_ros.io.bag_types import bag_message
from selfsense_ros.io.messages import COMPRESSED_IMAGE, IMAGE
from support.bags import save, save_ros1


def raw(encoding, pixels_of, padding=0, big_endian=False):
    def encode(image, header):
        pixels = pixels_of(image)
        rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
        rows = np.pad(rows, ((0, 0), (0, padding)))
        return bag_message(
            IMAGE,
            header=header,
            height=image.shape[0],
            width=image.shape[1],
            encoding=encoding,
            is_bigendian=big_endian,
            step=rows.shape[1],
            data=rows.ravel(),
        )

    return encode


def compressed(format_, suffix):
    def encode(image, header):
        data = cv2.imencode(suffix, image)[1].ravel()
        return bag_message(COMPRESSED_IMAGE, header=header, format=format_, data=data)

    return encode


def converted(code):
    return partial(cv2.cvtColor, code=code)


def sixteen_bit(image, order):
    return (image.astype(np.uint16) * 257).astype(f"{order}u2")


def yuv_planes(image):
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
    height, width = image.shape[:2]
    return planes[:height], planes[height:].reshape(2, height // 2, width // 2)


def planar(image, chroma_order):
    luma, chroma = yuv_planes(image)
    return np.vstack([luma, np.dstack(chroma[::chroma_order]).reshape(-1, luma.shape[1])])


def packed(image, luma_order):
    luma, chroma = yuv_planes(image)
    pairs = np.dstack(chroma).reshape(-1, luma.shape[1]).repeat(2, axis=0)
    return np.dstack([luma, pairs][::luma_order])


def bayer_rggb(image):
    mosaic = image[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = image[::2, ::2, 2], image[1::2, 1::2, 0]
    return mosaic


JPEG = compressed("rgb8; jpeg compressed bgr8", ".jpg")
COLOUR_FORMS = {
    "rgb8, padded": raw("rgb8", converted(cv2.COLOR_BGR2RGB), padding=64),
    "bgra8": raw("bgra8", converted(cv2.COLOR_BGR2BGRA)),
    "rgba8": raw("rgba8", converted(cv2.COLOR_BGR2RGBA)),
    "bgr16, big-endian": raw("bgr16", partial(sixteen_bit, order=">"), big_endian=True),
    "yuyv": raw("yuv422_yuy2", partial(packed, luma_order=1)),
    "uyvy": raw("yuv422", partial(packed, luma_order=-1)),
    "nv12": raw("nv12", partial(planar, chroma_order=1)),
    "nv21": raw("nv21", partial(planar, chroma_order=-1)),
    "jpeg": JPEG,
    "png": compressed("png", ".png"),
}
_grey = converted(cv2.COLOR_BGR2GRAY)
GREY_FORMS = {
    "mono8": raw("mono8", _grey),
    "mono16": raw("mono16", lambda image: sixteen_bit(_grey(image), "<")),
}
BAYER_FORMS = {"bayer_rggb8": raw("bayer_rggb8", bayer_rggb)}


def storage_file(path):
    return path if path.is_file() else next(path.glob(f"{path.name}*"))


def _bare(path, samples, **storage):
    return storage_file(save(path, samples, **storage))


def _without_metadata(path, samples, **storage):
    (save(path, samples, **storage) / "metadata.yaml").unlink()
    return path


def _split(path, samples):
    """In twelve parts, so that their names don't sort as their numbers do."""
    path.mkdir()
    size = len(samples) // 12 + 1
    for number in range(12):
        part = save(path / "part", samples[number * size : (number + 1) * size])
        storage_file(part).rename(path / f"{path.name}_{number}.mcap")
        shutil.rmtree(part)
    return path


def _odd_path(path, samples, **storage):
    return save(path, samples, **storage).rename(path.with_name("répétition n°1 #2 100%25?"))


def _ros1(path, samples, compression=None):
    return save_ros1(path.with_suffix(".bag"), samples, compression)


STORAGE_FORMS = {
    "mcap": save,
    "mcap, zstd chunks": partial(save, compression="storage"),
    "mcap, zstd file": partial(save, compression="file"),
    "mcap, zstd messages": partial(save, compression="message"),
    "mcap, bare": _bare,
    "mcap, no metadata": _without_metadata,
    "mcap, split": _split,
    "mcap, odd path": _odd_path,
    "sqlite3": partial(save, storage="sqlite3"),
    "sqlite3, bare zstd file": partial(_bare, storage="sqlite3", compression="file"),
    "sqlite3, zstd messages": partial(_without_metadata, storage="sqlite3", compression="message"),
    "sqlite3, odd path": partial(_odd_path, storage="sqlite3"),
    "ros1": _ros1,
    "ros1, lz4": partial(_ros1, compression="lz4"),
}
