import json
import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.cli.options import episode_numbers
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.streams.samples import JointSample
from selfsense_ros.io.lerobot.data_set import number_ranges
from selfsense_ros.io.lerobot.metadata import fill_path
from selfsense_ros.io.outputs import check_output
from selfsense_ros.io.recording import Recording
from support.bags import frames_of
from support.damage import damaged
from support.data_sets import CAMERA, STATE, counting, edit_info, set_column, write_data_set
from support.videos import number_in, numbered, write_video

LENGTHS = (12, 5, 23, 1)
TABLE_2 = "data/chunk-001/episode_000002.parquet"
VIDEO_2 = f"videos/chunk-001/{CAMERA}/episode_000002.mp4"
VECTOR = {"dtype": "float32", "shape": [2]}


@pytest.fixture
def v2(tmp_path):
    return write_data_set(tmp_path / "set", counting(LENGTHS))


@pytest.fixture
def v3(tmp_path):
    return write_data_set(tmp_path / "set", counting(LENGTHS), "v3.0")


def contents(recording):
    """For each frame: its episode, its number, the count in its picture and that in its pose."""
    samples = list(recording)
    poses = {x.stamp_ns: x.positions[0] for x in samples if isinstance(x, JointSample)}
    return [
        (x.episode, x.number, number_in(x.image), poses[x.stamp_ns]) for x in frames_of(samples)
    ]


def expected(lengths, chosen):
    places = [(episode, row) for episode, length in enumerate(lengths) for row in range(length)]
    return [(*place, count, count) for count, place in enumerate(places) if place[0] in chosen]


@pytest.mark.parametrize(
    ("version", "codec"),
    [
        ("v2.0", "libx264"),
        ("v2.1", "libsvtav1"),
        ("v2.1", None),
        ("v3.0", "libx264"),
        ("v3.0", "libsvtav1"),
        ("v3.0", None),
    ],
)
def test_each_frame_comes_with_its_own_pose(tmp_path, version, codec):
    recording = Recording(write_data_set(tmp_path, counting(LENGTHS), version, codec))
    assert contents(recording) == expected(LENGTHS, range(4))
    assert recording.joint_names() == ["shoulder", "elbow"]
    assert (recording.camera.count, recording.warnings()) == (sum(LENGTHS), [])


@settings(max_examples=25, deadline=None)
@given(
    lengths=st.lists(st.integers(1, 25), min_size=1, max_size=5),
    codec=st.sampled_from(["libx264", None]),
    fps=st.sampled_from([3, 15, 30, 50]),
    group_rows=st.integers(1, 80),
    data=st.data(),
)
def test_any_episodes_of_shared_files(tmp_path_factory, lengths, codec, fps, group_rows, data):
    root = tmp_path_factory.mktemp("set")
    write_data_set(root, counting(lengths), "v3.0", codec, fps, group_rows)
    chosen = data.draw(st.sets(st.integers(0, len(lengths) - 1), min_size=1))
    recording = Recording(root, episodes=chosen)
    assert contents(recording) == expected(lengths, chosen)
    arrivals_ns = [sample.received_ns for sample in recording]
    assert arrivals_ns == sorted(arrivals_ns)
    assert [x.stamp_ns for x in frames_of(recording)] == [
        (episode + 1) * 1000 * 10**9 + round(row / fps * 1e9)
        for episode, row, _, _ in expected(lengths, chosen)
    ]


def test_a_long_episode_spaces_the_stamps_out(v2):
    with (v2 / "meta/episodes.jsonl").open("a") as file:
        file.write('\n{"episode_index": 4, "length": 100000}\n')
    assert frames_of(Recording(v2, episodes=[1]))[0].stamp_ns == 2 * 10_000 * 10**9


def test_memory_does_not_grow_with_the_episodes(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (10, 64, 64, 3), np.uint8)
    peaks = []
    for count in (3, 3, 30):
        episodes = [(list(noise), np.zeros((10, 2)))] * count
        recording = Recording(write_data_set(tmp_path / str(count), episodes, "v3.0", None))
        tracemalloc.start()
        assert sum(hasattr(sample, "image") for sample in recording) == 10 * count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_pictures_beside_the_table(tmp_path):
    root = write_data_set(tmp_path / "set", counting([1]), codec=None)
    (table,) = root.glob("data/*/*")
    for folder in (root, tmp_path):
        cv2.imwrite(str(folder / "frame.png"), numbered(77))
    set_column(table, CAMERA, [{"bytes": None, "path": "frame.png"}])
    assert contents(Recording(root)) == [(0, 0, 77, 0)]
    for path, problem in {"../frame.png": "outside its folder", "gone.png": "missing"}.items():
        set_column(table, CAMERA, [{"bytes": None, "path": path}])
        with pytest.raises(SelfsenseError, match=f"episode 0 .*{problem}"):
            list(Recording(root))


def test_files_may_be_links_as_in_the_hub_cache(v3, tmp_path):
    for number, path in enumerate([path for path in v3.rglob("*") if path.is_file()]):
        path.symlink_to(path.rename(tmp_path / f"blob{number}"))
    assert contents(Recording(v3)) == expected(LENGTHS, range(4))


def test_several_cameras_are_listed_and_one_can_be_chosen(v3):
    depth = {"dtype": "image", "info": {"is_depth_map": True}}
    edit_info(v3, {"observation.range": depth, "observation.images.side": {"dtype": "video"}})
    assert Recording(v3).camera.name == CAMERA, "the only colour camera that is downloaded"
    edit_info(v3, {"observation.images.side": {"dtype": "image"}})
    with pytest.raises(SelfsenseError, match=rf"{CAMERA}, observation\.images\.side;.*--image"):
        Recording(v3)
    with pytest.raises(SelfsenseError, match=f"no camera top; choose from {CAMERA}"):
        Recording(v3, image="top")
    assert Recording(v3, image="front").camera == Recording(v3, image=CAMERA).camera


@pytest.mark.parametrize("name", ["state", "observation.qpos", "observation.joint_positions"])
def test_other_names_for_the_state(v2, name):
    others = [
        "observation.joint_velocity",
        "action.joint_position",
        "observation.environment_state",
    ]
    edit_info(v2, {STATE: None} | dict.fromkeys([name, *others], VECTOR))
    set_column(v2 / TABLE_2, name, [[7, 8]] * 23)
    first = next(iter(Recording(v2, episodes=[2])))
    assert (first.names, first.positions.tolist()) == ((f"{name}.0", f"{name}.1"), [7, 8])


def test_several_states_are_listed_and_can_be_merged(v2):
    arm = VECTOR | {"names": {"motors": ["a", "b"]}}
    gripper = {"dtype": "float32", "shape": [1], "names": [["a"]]}
    edit_info(v2, {STATE: None, "observation.joints": arm, "observation.gripper": gripper})
    set_column(v2 / TABLE_2, "observation.joints", [[1.0, None]] * 23)
    set_column(v2 / TABLE_2, "observation.gripper", [100] * 23)
    with pytest.raises(
        SelfsenseError, match=r"observation\.joints, observation\.gripper.*--joints"
    ):
        Recording(v2)
    assert Recording(v2, joints="joints").joint_names() == ["a", "b"]
    first = next(iter(Recording(v2, joints=["joints", "gripper"], episodes=[2])))
    assert first.names == ("observation.joints.a", "observation.joints.b", "observation.gripper.a")
    np.testing.assert_equal(first.positions, [1, np.nan, 100])


@pytest.mark.parametrize(("file", "what"), [(TABLE_2, "table"), (VIDEO_2, "video")])
def test_a_missing_file_is_a_warning_unless_its_episode_was_asked_for(v2, file, what):
    (v2 / file).unlink()
    recording = Recording(v2)
    assert contents(recording) == expected(LENGTHS, {0, 1, 3})
    assert recording.warnings() == [
        f"{v2} has no {what} for episode 2 ({file}); using the other 3."
    ]
    with pytest.raises(SelfsenseError, match=f"no {what} for episode 2 "):
        Recording(v2, episodes=[1, 2])


def test_a_missing_shared_video_names_all_its_episodes(v3):
    (v3 / f"videos/{CAMERA}/chunk-000/file-001.mp4").unlink()
    assert "no video for episodes 2-3 " in Recording(v3).warnings()[0]
    shutil.rmtree(v3 / "videos")
    with pytest.raises(SelfsenseError, match="no video for episodes 0-3 "):
        Recording(v3)


def test_episodes_past_the_end(v2):
    assert Recording(v2, episodes=range(2, 10)).warnings() == [f"{v2} lists no episodes 4-9."]
    with pytest.raises(SelfsenseError, match="no such episode; its last is 3"):
        Recording(v2, episodes=[4])


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize("frames", [22, 24, 25])
def test_a_table_that_disagrees_with_its_video(tmp_path, version, frames):
    episodes = counting(LENGTHS)
    episodes[2] = ([numbered(17 + row) for row in range(frames)], episodes[2][1])
    recording = Recording(write_data_set(tmp_path, episodes, version))
    if frames == 24:
        assert contents(recording) == expected(LENGTHS, range(4))
        assert "in episode 2;" in recording.warnings()[0]
    else:
        with pytest.raises(SelfsenseError, match=f"episode 2 .*23 rows.* {frames} frames"):
            list(recording)


def test_a_shared_video_that_is_shorter_than_its_metadata_says(v3):
    write_video(v3 / f"videos/{CAMERA}/chunk-000/file-000.mp4", [numbered(0)] * 14, 30)
    with pytest.raises(SelfsenseError, match=r"episode 1 .*5 rows.* 2 frames"):
        list(Recording(v3))


@pytest.mark.parametrize(
    "values",
    [
        [1.0] * 23,
        [[1.0, 2.0, 3.0]] * 23,
        [[[1.0], [2.0]]] * 23,
        [["1", "2"]] * 23,
        [{"a": 1.0, "b": 2.0}] * 23,
        [[1.0, 2.0]] * 22 + [[1.0]],
        [[1.0, 2.0]] * 22 + [None],
    ],
)
def test_a_state_that_is_not_a_vector(v2, values):
    set_column(v2 / TABLE_2, STATE, values)
    with pytest.raises(SelfsenseError, match=f"episode 2 .*{STATE} is not a vector of 2 numbers"):
        list(Recording(v2))


def test_rows_mixed_with_another_episode(v3):
    set_column(v3 / "data/chunk-000/file-000.parquet", "episode_index", [0, 1] * 20)
    with pytest.raises(SelfsenseError, match=r"episode 0 .*mixed"):
        list(Recording(v3))


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ({"codebase_version": "v1.6"}, "codebase_version"),
        ({"fps": 0}, "fps"),
        ({"fps": 1e9}, "fps"),
        ({"notes": "x" * 2**22}, "past the limit of 4 MiB"),
        ({"features": {STATE: VECTOR | {"shape": [10**12]}}}, "past the limit of 512"),
        ({"features": {CAMERA: None}}, "no colour camera"),
        ({"data_path": "../{episode_index}.parquet"}, "outside its folder"),
        ({"video_path": "/{video_key}.mp4"}, "outside its folder"),
        ({"features": {"../../..": {"dtype": "video"}}}, "outside its folder"),
        ({"data_path": "{episode}.parquet"}, "may use only episode_index"),
    ],
)
def test_metadata_that_is_refused(v2, values, problem):
    edit_info(v2, **values)
    with pytest.raises(SelfsenseError, match=problem):
        Recording(v2)


def test_a_playlist_is_not_followed(v2):
    (v2 / VIDEO_2).rename((v2 / VIDEO_2).with_name("other.mp4"))
    (v2 / VIDEO_2).write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(SelfsenseError, match=r"episode 2 .*not a readable video"):
        list(Recording(v2))


def test_a_video_past_the_size_limit(v2, monkeypatch):
    monkeypatch.setattr("selfsense_ros.core.limits.MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(SelfsenseError, match=r"episode 0 .*64x64 is past the limit"):
        list(Recording(v2))


PIECES = ["/", "..", ".", "a", "{key}", "{key.__class__}", "{n:06d}", "{n:>999999999}", "{", "}"]


@given(*[st.lists(st.sampled_from(PIECES), max_size=6).map("".join)] * 2)
def test_no_path_leads_outside(tmp_path_factory, template, key):
    root = tmp_path_factory.getbasetemp()
    try:
        path = fill_path(template, key=key, n=3)
    except SelfsenseError as error:
        assert "outside" in str(error)
    else:
        assert (root / path).resolve().is_relative_to(root) and len(path) < 1000


@pytest.mark.parametrize("part", ["meta/info.json", "meta/*/*/*", "data/*/*", "videos/*/*/*"])
def test_damage_gives_frames_or_a_clear_error(tmp_path, part):
    root = write_data_set(tmp_path, counting([12, 5]), "v3.0")
    (path,) = root.glob(part)

    @settings(max_examples=60, deadline=None)
    @given(damaged(path.read_bytes(), 6))
    def check(data):
        path.write_bytes(data)
        try:
            assert frames_of(Recording(root))
        except SelfsenseError as error:
            assert str(root) in str(error) or "meta/info.json" in str(error)

    check()


def test_any_value_in_the_metadata_gives_frames_or_a_clear_error(v2):
    path = v2 / "meta/info.json"
    info = json.loads(path.read_text())
    plain = st.none() | st.integers() | st.floats() | st.text(max_size=3)
    values = st.recursive(
        plain, lambda x: st.lists(x) | st.dictionaries(st.just("a"), x), max_leaves=4
    )

    @settings(max_examples=100, deadline=None)
    @given(st.sampled_from([*info, "dtype", "shape", "names", "info"]), values)
    def check(key, value):
        features = info["features"] | {STATE: info["features"][STATE] | {key: value}}
        path.write_text(json.dumps(info | {"features": features, key: value}))
        try:
            assert frames_of(Recording(v2, episodes=[3]))
        except SelfsenseError as error:
            assert str(error).endswith(".")

    check()


@given(st.sets(st.integers(0, 20), min_size=1))
def test_listed_episodes_can_be_typed_back(numbers):
    assert episode_numbers(number_ranges(sorted(numbers))) == numbers


def test_no_output_replaces_part_of_a_data_set(v2):
    with pytest.raises(SelfsenseError, match="would replace the input"):
        check_output(v2 / TABLE_2, force=True, inputs=[v2])
    check_output(v2 / "robot.model", inputs=[v2])
