"""Small LeRobot data sets, laid out as that library writes them."""

import json

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from support.videos import numbered, write_video

CAMERA, STATE = "observation.images.front", "observation.state"
PATHS = {
    "v2": {
        "data_path": "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
        "video_path": "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",  # noqa: E501
    },
    "v3": {
        "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
        "video_path": "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
    },
}
CHUNK_SIZE, EPISODES_IN_A_TABLE, EPISODES_IN_A_VIDEO = 2, 3, 2


def counting(lengths):
    """Episodes whose pictures and first joint both count the data set's frames."""
    counts = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
    return [([numbered(x) for x in own], np.column_stack([own, -own])) for own in counts]


def write_data_set(root, episodes, version="v2.1", codec="libx264", fps=30, group_rows=7):
    """`episodes` are pairs of pictures and poses. With no `codec`, pictures go in the tables."""
    tables, videos, records = {}, {}, []
    paths = PATHS[version[:2]]
    for number, (images, poses) in enumerate(episodes):
        columns = {STATE: np.float32(poses).tolist(), "episode_index": [number] * len(poses)}
        place = {"episode_chunk": number // CHUNK_SIZE, "episode_index": number, "chunk_index": 0}
        table_file, video_file = number // EPISODES_IN_A_TABLE, number // EPISODES_IN_A_VIDEO
        record = {"episode_index": number, "length": len(poses)}
        record |= {"data/chunk_index": 0, "data/file_index": table_file}
        if codec:
            path = paths["video_path"].format(video_key=CAMERA, file_index=video_file, **place)
            video = videos.setdefault(path, [])
            clip = {"chunk_index": 0, "file_index": video_file, "from_timestamp": len(video) / fps}
            video += images
            clip["to_timestamp"] = len(video) / fps
            record |= {f"videos/{CAMERA}/{name}": value for name, value in clip.items()}
        else:
            files = [cv2.imencode(".png", image)[1].tobytes() for image in images]
            columns[CAMERA] = [{"bytes": file, "path": "frame.png"} for file in files]
        path = paths["data_path"].format(file_index=table_file, **place)
        tables.setdefault(path, []).append(pa.table(columns))
        records.append(record)

    for path, images in videos.items():
        write_video(root / path, images, fps, codec)
    for path, parts in tables.items():
        pq.write_table(pa.concat_tables(parts), _new(root / path), row_group_size=group_rows)
    if version == "v3.0":
        path = _new(root / "meta/episodes/chunk-000/file-000.parquet")
        pq.write_table(pa.Table.from_pylist(records), path)
    else:
        _new(root / "meta/episodes.jsonl").write_text("\n".join(map(json.dumps, records)))
    features = {
        CAMERA: {"dtype": "video" if codec else "image", "shape": episodes[0][0][0].shape},
        STATE: {"dtype": "float32", "shape": [2], "names": ["shoulder", "elbow"]},
        "action": {"dtype": "float32", "shape": [2], "names": None},
    }
    info = {"codebase_version": version, "fps": fps, "chunks_size": CHUNK_SIZE}
    (root / "meta/info.json").write_text(json.dumps(info | paths | {"features": features}))
    return root


def edit_info(root, features=None, **values):
    """A feature that is given as None is removed."""
    path = root / "meta/info.json"
    info = json.loads(path.read_text()) | values
    info["features"] = {k: x for k, x in (info["features"] | (features or {})).items() if x}
    path.write_text(json.dumps(info))


def set_column(path, name, values):
    pq.write_table(pa.table(pq.read_table(path).to_pydict() | {name: values}), path)


def _new(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
