import array
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.image import image_to_cvimage

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.images import ALIASES, EIGHT_BIT, ENCODINGS, BitDepth, decode_image

RED = (0, 0, 255)


def raw(encoding, width, height, step, data, big_endian=False):
    return SimpleNamespace(
        encoding=encoding,
        width=width,
        height=height,
        step=step,
        is_bigendian=big_endian,
        data=array.array("B", bytes(data)),
    )


def compressed(format_, data):
    return SimpleNamespace(format=format_, data=np.frombuffer(bytes(data), np.uint8))


def encoded(image, suffix):
    return cv2.imencode(suffix, image)[1].tobytes()


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def test_padded_rows_are_cropped():
    image = decode_image(raw("rgb8", 3, 2, 12, range(24)))
    assert image[..., ::-1].reshape(2, 9).tolist() == [list(range(9)), list(range(12, 21))]


@pytest.mark.parametrize("encoding", [*EIGHT_BIT, "uyvy", "yuyv"])
def test_colours_are_those_that_rosbags_gives(encoding):
    channels = ENCODINGS[encoding][0]
    message = raw(encoding, 6, 4, 6 * channels, noise(4, 6, channels))
    np.testing.assert_array_equal(decode_image(message), image_to_cvimage(message, "bgr8"))


def test_short_buffer_gives_both_sizes():
    with pytest.raises(SelfsenseError, match="needs 24 bytes but has 23"):
        decode_image(raw("rgb8", 3, 2, 12, range(23)))


@pytest.mark.parametrize(
    ("encoding", "pixel", "expected"),
    [
        ("bgr8", [0, 0, 255], RED),
        ("8UC3", [0, 0, 255], RED),
        ("rgb8", [255, 0, 0], RED),
        ("bgra8", [0, 0, 255, 7], RED),
        ("rgba8", [255, 0, 0, 7], RED),
        ("rgb16", [1, 255, 1, 0, 1, 0], RED),
        ("mono8", [76], (76, 76, 76)),
    ],
)
def test_every_layout_becomes_bgr(encoding, pixel, expected):
    image = decode_image(raw(encoding, 2, 2, 2 * len(pixel), pixel * 4))
    np.testing.assert_array_equal(image, np.full((2, 2, 3), expected, np.uint8), strict=True)


@pytest.mark.parametrize(
    ("encoding", "height", "step", "data"),
    [
        ("yuv422_yuy2", 1, 4, [50, 128, 200, 128]),
        ("yuyv", 1, 4, [50, 128, 200, 128]),
        ("yuv422", 1, 4, [128, 50, 128, 200]),
        ("uyvy", 1, 4, [128, 50, 128, 200]),
        ("nv12", 2, 2, [50, 200, 50, 200, 128, 128]),
        ("nv21", 2, 4, [50, 200, 9, 9, 50, 200, 9, 9, 128, 128, 9, 9]),
    ],
)
def test_yuv_keeps_its_luma(encoding, height, step, data):
    grey = decode_image(raw(encoding, 2, height, step, data))
    luma = np.round(16 + grey * (219 / 255))  # BT.601 video range, as in cv_bridge.
    assert luma.tolist() == [[[50] * 3, [200] * 3]] * height


@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", [90, 240]), ("nv21", [240, 90])])
def test_planar_chroma_order(encoding, chroma):
    image = decode_image(raw(encoding, 2, 2, 2, [81] * 4 + chroma))
    np.testing.assert_allclose(image[0, 0], RED, atol=2)


@pytest.mark.parametrize("pattern", ["rggb", "grbg", "gbrg", "bggr"])
def test_bayer_red_sites_give_red(pattern):
    mosaic = np.zeros((4, 4), np.uint8)
    row, column = divmod(pattern.index("r"), 2)
    mosaic[row::2, column::2] = 255
    for message in (
        raw(f"bayer_{pattern}8", 4, 4, 4, mosaic),
        raw(f"bayer_{pattern}16", 4, 4, 8, (mosaic.astype("<u2") << 8).tobytes()),
        compressed(f"bayer_{pattern}8; png compressed ", encoded(mosaic, ".png")),
    ):
        assert (decode_image(message) == RED).all()


@pytest.mark.parametrize(("big_endian", "value"), [(False, 200), (True, 100)])
def test_16_bits_follow_the_byte_order(big_endian, value):
    assert (decode_image(raw("mono16", 1, 1, 2, [100, 200], big_endian)) == value).all()


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_sensors_bits_may_be_the_low_ones_and_its_scale_stays_when_the_room_darkens(bits):
    depth = BitDepth()
    for image in (noise(4, 4, 3), noise(4, 4, 3) // 40):
        pixels = image.astype("<u2") << (bits - 8)
        for message in (raw("bgr16", 4, 4, 24, pixels), compressed("png", encoded(pixels, ".png"))):
            np.testing.assert_array_equal(decode_image(message, depth), image)


@pytest.mark.parametrize(("encoding", "cause"), [("16UC1", "depth"), ("h264", "not supported")])
def test_other_encodings_list_those_that_work(encoding, cause):
    with pytest.raises(SelfsenseError, match=f"{encoding}.*{cause}.*nv21.*rgb8"):
        decode_image(raw(encoding, 1, 1, 2, [0, 0]))


@pytest.mark.parametrize(
    ("format_", "suffix", "stored"),
    [
        ("jpeg", ".jpg", RED),
        ("", ".png", RED),
        ("rgb8; jpeg compressed bgr8", ".jpg", RED),
        ("rgb8; jpeg compressed rgb8", ".jpg", RED[::-1]),
        ("bayer_rggb8; jpeg compressed bgr8", ".jpg", RED),
        ("bgra8; png compressed bgra8", ".png", (*RED, 255)),
    ],
)
def test_compressed_formats(format_, suffix, stored):
    data = encoded(np.full((8, 8, len(stored)), stored, np.uint8), suffix)
    image = decode_image(compressed(format_, data))
    np.testing.assert_allclose(image, np.full((8, 8, 3), RED), atol=2)


def test_compressed_depth_is_refused_by_name():
    with pytest.raises(SelfsenseError, match=r"compressedDepth.*depth"):
        decode_image(compressed("16UC1; compressedDepth png", bytes(64)))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_cut_off_picture_is_refused_not_half_drawn(suffix):
    data = encoded(noise(64, 64, 3), suffix)
    with pytest.raises(SelfsenseError, match="damaged"):
        decode_image(compressed("", data[: len(data) // 2]))


@pytest.mark.parametrize("options", [[], [cv2.IMWRITE_JPEG_RST_INTERVAL, 2]])
def test_a_torn_jpeg_is_refused_in_silence_although_it_has_its_end_marker(options, capfd):
    data = cv2.imencode(".jpg", noise(64, 64, 3), options)[1]
    whole, half = data.tobytes(), len(data) // 2
    np.testing.assert_array_equal(decode_image(compressed("jpeg", whole)), cv2.imdecode(data, 1))
    with pytest.raises(SelfsenseError, match="cut off"):
        decode_image(compressed("jpeg", whole[:half] + whole[-2:]))
    assert not capfd.readouterr().err


@pytest.mark.parametrize("options", [[], [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]])
@pytest.mark.parametrize("shape", [(9, 13), (9, 13, 3)])
def test_grey_and_progressive_jpegs(options, shape):
    data = cv2.imencode(".jpg", noise(*shape), options)[1]
    np.testing.assert_array_equal(decode_image(compressed("jpeg", data)), cv2.imdecode(data, 1))


def test_jpeg_padded_by_a_webcam():
    data = encoded(noise(64, 64, 3), ".jpg")
    padded = decode_image(compressed("jpeg", data + bytes(5000)))
    np.testing.assert_array_equal(padded, decode_image(compressed("jpeg", data)))


def test_huge_declared_size_is_refused_from_the_header():
    jpeg = bytearray(encoded(noise(8, 8, 3), ".jpg"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30000, 30000)
    png = bytearray(encoded(noise(8, 8, 3), ".png"))
    struct.pack_into(">II", png, 16, 30000, 30000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    with pytest.raises(SelfsenseError, match="past the limit"):
        decode_image(compressed("jpeg", jpeg))
    for message in (compressed("png", png), raw("mono8", *[30000] * 3, b"")):
        with pytest.raises(SelfsenseError, match=r"30000x30000.*limit"):
            decode_image(message)


def assert_picture_or_one_line(message):
    try:
        image = decode_image(message)
    except SelfsenseError as error:
        assert "\n" not in str(error)
        return None
    assert (image.dtype, image.ndim, image.shape[-1]) == (np.uint8, 3, 3)
    return image


@settings(max_examples=600, derandomize=True, deadline=None)
@given(
    encoding=st.sampled_from([*ENCODINGS, *ALIASES, "32FC1", "a\nb"]),
    width=st.integers(0, 5) | st.just(2**32 - 1),
    height=st.integers(0, 5),
    step=st.integers(0, 45),
    length=st.integers(0, 400),
    big_endian=st.booleans(),
)
def test_arbitrary_raw_images(encoding, width, height, step, length, big_endian):
    image = assert_picture_or_one_line(
        raw(encoding, width, height, step, noise(length), big_endian)
    )
    assert image is None or image.shape == (height, width, 3)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    suffix=st.sampled_from([".jpg", ".png"]),
    format_=st.sampled_from(["jpeg", "bayer_rggb8; png compressed "]) | st.text(max_size=8),
    changes=st.dictionaries(st.integers(0, 650), st.integers(0, 255), max_size=4),
    length=st.none() | st.integers(0, 900),
)
def test_arbitrary_compressed_images(suffix, format_, changes, length):
    data = bytearray(encoded(noise(16, 16, 3), suffix))
    for index, value in changes.items():
        data[index] = value
    assert_picture_or_one_line(compressed(format_, data[:length]))
