import shutil
import sqlite3
import struct
from contextlib import closing
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from selfsense_ros.io.messages import IMAGE, JOINT_STATE
from selfsense_ros.io.recording import Recording
from support.bag_forms import JPEG, STORAGE_FORMS, compressed, raw, storage_file
from support.bags import as_messages, frames_of, save, save_messages, save_ros1
from support.damage import damaged

DEPTH = raw("16UC1", lambda image: image[..., 0].astype(np.uint16))


def samples(frames=40, side=8):
    random = np.random.default_rng(0)
    made = [Command(0, 10**9 - 1, ("a", "é"), np.array([0.5, 1.25]), random.random((2, 2)))]
    for time_ns in range(10**9, 10**9 + frames * 10**8, 10**8):
        made.append(JointSample(time_ns - 5, time_ns, ("a", "é"), random.random(2)))
        image = random.integers(0, 256, (side, side, 3), np.uint8)
        made.append(Frame(time_ns - 7, time_ns + 1, image))
    return made


def assert_same(read, written):
    def fields(samples):
        return [astuple(replace(x, number=0) if isinstance(x, Frame) else x) for x in samples]

    np.testing.assert_equal(fields(read), fields(written))


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])


def with_topics(path, cameras, joints=("/joint_states",)):
    """`cameras` gives each image topic's encoder."""
    _, state, frame = samples(1)
    copies = [(topic, frame, encode) for topic, encode in cameras.items()]
    copies += [(topic, state, None) for topic in joints]
    messages = [(topic, *next(as_messages([x], encode))[1:]) for topic, x, encode in copies]
    return save_messages(path / "bag", messages)


@pytest.mark.parametrize("form", STORAGE_FORMS)
def test_every_storage_gives_back_the_samples(tmp_path, form):
    recording = Recording(STORAGE_FORMS[form](tmp_path / "bag", samples()))
    assert_same(recording, samples())
    assert (recording.camera.count, recording.frame_id) == (40, "camera")
    assert not recording.warnings()


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_topics_stored_one_after_another_come_in_time_order(tmp_path, storage):
    by_kind = sorted(samples(side=128), key=lambda sample: type(sample).__name__)
    assert_same(Recording(save(tmp_path / "bag", by_kind, storage=storage)), samples(side=128))


@pytest.mark.parametrize(
    "form",
    ["mcap", "mcap, zstd chunks", "mcap, zstd file", "sqlite3", "ros1", "ros1, lz4"],
)
def test_cut_off_file_gives_what_survives_and_says_so(tmp_path, form):
    written = samples(side=128)
    path = STORAGE_FORMS[form](tmp_path / "bag", written)
    cut(storage_file(path), 0.7)
    recording = Recording(path)
    read = list(recording)
    assert len(read) >= 0.6 * len(written)
    assert_same(read, written[: len(read)])
    assert "cut off" in recording.warnings()[0]


def test_two_messages_cut_to_70_percent(tmp_path):
    path = storage_file(save(tmp_path / "bag", samples(1)[1:]))
    cut(path, 0.7)
    assert_same(Recording(path), samples(1)[1:])


def test_ros1_chunk_that_was_never_closed(tmp_path):
    path = save_ros1(tmp_path / "run.bag.active", samples())
    data = bytearray(path.read_bytes())
    index_at = data.index(b"index_pos=") + len(b"index_pos=")
    struct.pack_into("<Q", data, index_at, 0)
    chunk_at = data.index(b"op=\x05") - 8
    size_at = chunk_at + 4 + struct.unpack_from("<I", data, chunk_at)[0]
    (size,) = struct.unpack_from("<I", data, size_at)
    struct.pack_into("<I", data, size_at, 0)
    path.write_bytes(data[: size_at + 4 + size])
    assert_same(Recording(path), samples())


def test_sqlite_log_left_by_a_crash_is_read(tmp_path):
    path = storage_file(save(tmp_path / "bag", samples(), storage="sqlite3"))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "CREATE TABLE kept AS SELECT * FROM messages; DELETE FROM messages;"
            "PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM kept;"
        )
        shutil.copytree(tmp_path / "bag", tmp_path / "crashed")
    assert_same(Recording(tmp_path / "crashed"), samples())


def test_split_bag_whose_last_part_is_empty(tmp_path):
    path = STORAGE_FORMS["mcap, split"](tmp_path / "bag", samples())
    (path / "bag_12.mcap").touch()
    recording = Recording(path)
    assert_same(recording, samples())
    assert "bag_12.mcap" in recording.warnings()[0]


def test_metadata_says_which_files_belong(tmp_path):
    path = save(tmp_path / "bag", samples())
    save_ros1(path / "original.bag", samples())
    metadata = path / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("- bag.mcap", "- bag.mcap\n  - bag_1.mcap"))
    recording = Recording(path)
    assert_same(recording, samples())
    assert recording.warnings() == ["bag_1.mcap is missing; using the other parts."]
    metadata.write_text(metadata.read_text()[:99])
    with pytest.raises(SelfsenseError, match=r"several bags: bag\.mcap, original\.bag"):
        Recording(path)


@pytest.mark.parametrize("form", ["mcap", "mcap, zstd chunks", "sqlite3", "ros1"])
def test_damaged_bytes_give_samples_or_a_clear_error(tmp_path, form):
    path = storage_file(STORAGE_FORMS[form](tmp_path / "bag", samples(6)))

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(damaged(path.read_bytes(), most_changes=8))
    def check(data):
        path.write_bytes(data)
        try:
            assert any(isinstance(sample, Frame) for sample in list(Recording(path)))
        except SelfsenseError as error:
            assert "bag" in str(error)

    check()


def test_malformed_messages_are_counted_and_skipped(tmp_path):
    messages = list(as_messages(samples()))
    messages[2][1].data = messages[2][1].data[:-1]
    messages[3] = ("/joint_states", (JOINT_STATE, b"\0\1\0\0rubbish"), messages[3][2])
    recording = Recording(save_messages(tmp_path / "bag", messages))
    assert_same(recording, samples()[:2] + samples()[4:])
    assert [frame.number for frame in frames_of(recording)] == list(range(1, 40))
    camera, joints = recording.warnings()
    assert "1 of the messages on /camera/image_raw" in camera and "192 bytes but has 191" in camera
    assert "1 of the messages on /joint_states" in joints


def test_no_usable_frame_is_an_error_with_the_cause(tmp_path):
    path = save(tmp_path / "bag", samples(), compressed("16UC1; compressedDepth png", ".png"))
    with pytest.raises(SelfsenseError, match=r"no usable frame.*compressedDepth"):
        list(Recording(path))


@pytest.mark.parametrize(
    "cameras",
    [
        {"/eye": None, "/eye/compressed": JPEG},
        {"/eye": None, "/depth": DEPTH},
        {"/eye": None, "/truth/body": None, "/ground_truth/body": None},
        {"/eye": None, "/selfsense/self_mask": None, "/selfsense/overlay/image/compressed": JPEG},
        {"/selfsense/image": None, "/selfsense/enhanced/image": None},
    ],
)
def test_the_camera_is_found_among_other_images(tmp_path, cameras):
    camera = Recording(with_topics(tmp_path, cameras)).camera
    assert (camera.name, camera.type_name) == (next(iter(cameras)), IMAGE)


def test_several_cameras_are_listed_and_one_can_be_chosen(tmp_path):
    path = with_topics(tmp_path, {"/left": None, "/right/compressed": JPEG})
    with pytest.raises(SelfsenseError, match=r"/left, /right/compressed.*--image"):
        Recording(path)
    with pytest.raises(SelfsenseError, match=r"no image topic /lfet.*/left, /right/compressed"):
        Recording(path, image="/lfet")
    assert Recording(path, image="right").camera.name == "/right/compressed"


def test_several_joint_topics_are_listed_and_can_be_merged(tmp_path):
    path = with_topics(tmp_path, {"/eye": None}, joints=("/arm", "/hand"))
    with pytest.raises(SelfsenseError, match=r"/arm, /hand.*--joints"):
        Recording(path)
    assert len(list(Recording(path, joints="/arm"))) == 2
    assert len(list(Recording(path, joints=["/arm", "/hand"]))) == 3


def test_paths_that_are_no_bag(tmp_path):
    save(tmp_path / "monday", samples())
    save(tmp_path / "empty", [])
    (tmp_path / "notes.txt").write_text("The robot moved.")
    for name, message in {
        "tuesday": "There is no bag",
        "notes.txt": "not a bag",
        "empty": "is empty",
        ".": "give one of .*monday",
    }.items():
        with pytest.raises(SelfsenseError, match=message):
            Recording(tmp_path / name)


def test_a_bag_is_episode_0(tmp_path):
    path = save(tmp_path / "bag", samples())
    assert {frame.episode for frame in frames_of(Recording(path, episodes=[0]))} == {0}
    with pytest.raises(SelfsenseError, match="leave out --episodes"):
        Recording(path, episodes=[1])
