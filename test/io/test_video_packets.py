import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Frame, JointSample
from selfsense_ros.io.bag_types import bag_message, typestore
from selfsense_ros.io.camera_decoder import CameraDecoder
from selfsense_ros.io.messages import (
    COMPRESSED_IMAGE,
    COMPRESSED_VIDEO,
    FFMPEG_PACKET,
    header_message,
    sample_message,
)
from selfsense_ros.io.recording import Recording
from support.bags import frames_of, save_messages
from support.damage import damaged
from support.videos import SIDE, number_in, numbered, packets

IMAGES = [numbered(index) for index in range(30)]


def stamp_ns(index):
    return 1_750_000_000 * 10**9 + index * 10**8


def video_message(type_name, format_, data, index):
    header = header_message(bag_message, stamp_ns(index), "eye")
    values = {
        FFMPEG_PACKET: {"header": header, "width": SIDE, "height": SIDE, "encoding": format_}
        | {"pts": index, "flags": 0, "is_bigendian": False},
        COMPRESSED_VIDEO: {"timestamp": header.stamp, "frame_id": "eye", "format": format_},
        COMPRESSED_IMAGE: {"header": header, "format": format_},
    }
    return bag_message(type_name, data=np.frombuffer(data, np.uint8), **values[type_name])


def video_bag(path, stream, type_name=FFMPEG_PACKET, format_="h264", others=()):
    messages = []
    for place, packet in enumerate(stream):
        time_ns = stamp_ns(place + 3)
        joints = sample_message(bag_message, JointSample(time_ns, time_ns, ("a",), np.zeros(1)))
        video = video_message(type_name, format_, bytes(packet), packet.pts)
        messages += [("/eye/ffmpeg", video, time_ns), ("/joint_states", joints, time_ns + 1)]
        messages += [(topic, message, time_ns + 2) for topic, message in others]
    return save_messages(path / "bag", messages)


def shown(recording):
    return [(frame.stamp_ns, number_in(frame.image)) for frame in frames_of(recording)]


@pytest.mark.parametrize(
    ("type_name", "codec", "format_"),
    [
        (FFMPEG_PACKET, "libx264", "libx264"),
        (FFMPEG_PACKET, "libx264", "h264;yuv420p;bgr8;bgr8"),
        (FFMPEG_PACKET, "libx265", "hevc_nvenc"),
        (COMPRESSED_VIDEO, "libx264", "h264"),
        (COMPRESSED_VIDEO, "libx265", "h265"),
        (COMPRESSED_VIDEO, "libsvtav1", "av1"),
        (COMPRESSED_VIDEO, "libvpx-vp9", "vp9"),
        (COMPRESSED_IMAGE, "libx264", "h264"),
    ],
)
def test_each_picture_keeps_its_stamp(tmp_path, type_name, codec, format_):
    recording = Recording(video_bag(tmp_path, packets(IMAGES, codec), type_name, format_))
    assert shown(recording) == [(stamp_ns(index), index) for index in range(30)]
    assert [frame.number for frame in frames_of(recording)] == list(range(30))
    arrivals_ns = [sample.received_ns for sample in recording]
    assert arrivals_ns == sorted(arrivals_ns)
    assert (recording.frame_id, recording.warnings()) == ("eye", [])


@pytest.mark.parametrize(("codec", "format_"), [("libx264", "h264"), ("libx265", "h265")])
def test_a_recording_that_starts_between_key_frames(tmp_path, codec, format_):
    recording = Recording(video_bag(tmp_path, packets(IMAGES, codec)[4:], format_=format_))
    assert shown(recording) == [(stamp_ns(index), index) for index in range(10, 30)]
    (warning,) = recording.warnings()
    assert "Skipped 6 of the messages on /eye/ffmpeg" in warning and "key frame" in warning


def test_no_picture_is_smeared_by_a_lost_packet(tmp_path):
    stream = packets(IMAGES, "libvpx-vp9")
    recording = Recording(video_bag(tmp_path, stream[:13] + stream[14:], format_="vp9"))
    assert shown(recording) == [(stamp_ns(x), x) for x in (*range(13), *range(20, 30))]
    (warning,) = recording.warnings()
    assert "packet is lost" in warning


def test_no_picture_is_smeared_by_a_packet_that_is_cut_off(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 256, (30, SIDE, SIDE, 3), np.uint8))
    stream = packets(noise)
    whole = {x.stamp_ns: x.image for x in frames_of(Recording(video_bag(tmp_path / "a", stream)))}
    cut = type(stream[11])(bytes(stream[11])[: stream[11].size // 2])
    cut.pts, stream[11] = stream[11].pts, cut
    recording = Recording(video_bag(tmp_path / "b", stream))
    frames = frames_of(recording)
    assert 18 <= len(frames) < 30 and recording.warnings()
    assert all(np.array_equal(frame.image, whole[frame.stamp_ns]) for frame in frames)


@pytest.mark.parametrize(
    ("first", "format_", "cause"), [(0, "theora", "'theora' is not supported"), (1, "h264", "key")]
)
def test_no_picture_is_an_error_with_the_cause(tmp_path, first, format_, cause):
    path = video_bag(tmp_path, packets(IMAGES)[first:10], format_=format_)
    with pytest.raises(SelfsenseError, match=f"no usable frame.*{cause}"):
        list(Recording(path))


def test_video_counts_as_a_camera(tmp_path):
    colour = sample_message(bag_message, Frame(1, 1, IMAGES[0]))
    depth = sample_message(bag_message, Frame(1, 1, np.zeros((4, 4), np.float32)))

    def camera(folder, other, image=None):
        path = video_bag(tmp_path / folder, packets(IMAGES)[1:], others=[other])
        return Recording(path, image).camera.name

    assert camera("same", ("/eye", colour)) == "/eye"
    assert camera("depth", ("/depth", depth)) == "/eye/ffmpeg"
    assert camera("named", ("/wrist", colour), image="/eye") == "/eye/ffmpeg"
    with pytest.raises(SelfsenseError, match="several cameras: /eye/ffmpeg, /wrist"):
        camera("two", ("/wrist", colour))


def test_compressed_video_from_ros_1():
    data = bytes(packets(IMAGES)[0])
    store = typestore(Stores.ROS1_NOETIC)
    stored = store.serialize_ros1(
        video_message(COMPRESSED_VIDEO, "h264", data, 0), COMPRESSED_VIDEO
    )
    decoder = CameraDecoder()
    frames = decoder.decode(store.deserialize_ros1(stored, COMPRESSED_VIDEO), 1) + decoder.flush(1)
    assert [frame.stamp_ns for frame in frames] == [stamp_ns(0)]


def test_a_video_past_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("selfsense_ros.core.limits.MAX_IMAGE_PIXELS", 1000)
    monkeypatch.setattr("selfsense_ros.io.camera_decoder.DECODER_OPTIONS", {"max_pixels": "1000"})
    with pytest.raises(SelfsenseError, match="64x64 is past the limit"):
        list(Recording(video_bag(tmp_path, packets(IMAGES))))


def test_decoding_recovers_from_any_damaged_packet():
    stream = packets(IMAGES)

    @settings(max_examples=100, deadline=None)
    @given(st.integers(0, 9).flatmap(lambda x: st.tuples(st.just(x), damaged(bytes(stream[x]), 4))))
    def check(damage):
        decoder, frames = CameraDecoder(), []
        for place, packet in enumerate(stream):
            data = damage[1] if place == damage[0] else bytes(packet)
            try:
                frames += decoder.decode(video_message(FFMPEG_PACKET, "h264", data, packet.pts), 1)
            except SelfsenseError as error:
                assert "packet" in str(error) or "limit" in str(error)
        frames += decoder.flush(1)
        assert [number_in(frame.image) for frame in frames[-10:]] == list(range(20, 30))

    check()
