"""Pictures that carry a number through lossy codecs, as video files and as packets."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np

SIDE, BITS = 64, 8
ENCODER_OPTIONS = {
    "libx264": {"g": "10", "bf": "2", "b_strategy": "0", "sc_threshold": "0"},
    "libx265": {"x265-params": "keyint=10:scenecut=0:open-gop=0:pools=none:log-level=none"},
    "libsvtav1": {"g": "2", "preset": "10"},
    "libvpx-vp9": {"g": "10", "deadline": "realtime"},
}


def numbered(number):
    """A red stripe for each bit that is set, on blue, below a white edge."""
    bits = (number >> np.arange(BITS) & 1).repeat(SIDE // BITS)
    image = np.tile(np.uint8([[200, 30, 30], [30, 30, 200]])[bits], (SIDE, 1, 1))
    image[: SIDE // 8] = 240
    return image


def number_in(image):
    stripes = image[SIDE // 2, SIDE // BITS // 2 :: SIDE // BITS]
    return int((stripes[:, 2] > stripes[:, 0]) @ (1 << np.arange(BITS)))


def write_video(path, images, fps, codec="libx264"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps, ENCODER_OPTIONS[codec])
        container.mux(_encoded(stream, images, fps))


def packets(images, codec="libx264"):
    """In decoding order. Each one's `pts` is its picture's index."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.options = dict(ENCODER_OPTIONS[codec])
    return _encoded(encoder, images, 10)


def _encoded(encoder, images, fps):
    # As root, SVT-AV1 gives its caller real-time priority, which every later node would inherit.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_encode, encoder, images, fps).result()


def _encode(encoder, images, fps):
    context = getattr(encoder, "codec_context", encoder)
    context.height, context.width = images[0].shape[:2]
    context.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, fps)
    made = []
    for index, image in enumerate(images):
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        frame.pts = index
        made += encoder.encode(frame)
    return made + encoder.encode()
