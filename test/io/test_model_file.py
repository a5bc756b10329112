import json
import pickle
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings

from selfsense_ros.core.body.methods import open_predictor
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.limits import MAX_MODEL_BYTES
from selfsense_ros.core.model import Model
from selfsense_ros.io.model_file import load_model, model_id, save_model
from support.bags import iou, recorded
from support.damage import damaged

STORED = Path(__file__).parents[1] / "data"
MODEL = Model(
    kind="face",
    method="learned",
    joint_names=("épaule", "<b>"),
    image_size=(64, 48),
    lag_s=-0.1 / 3,
    thresholds={"z": 1e-300, "a": np.float32(0.1), "never": float("inf")},
    settings={"seed": 2**32 - 1, "sizes": [1, 2]},
    quality={"AUROC": float("nan")},
    arrays={
        "transposed": np.arange(6, dtype=np.float16).reshape(2, 3).T,
        "scalar": np.array(3),
        "empty": np.zeros((0, 3), bool),
    },
)


@pytest.fixture
def path(tmp_path):
    save_model(MODEL, tmp_path / "robot.model")
    return tmp_path / "robot.model"


def test_round_trip(path):
    loaded = load_model(path)
    np.testing.assert_equal(asdict(loaded), asdict(MODEL))
    assert loaded.arrays["transposed"].dtype == np.float16
    assert model_id(loaded) == model_id(MODEL) != model_id(replace(MODEL, arrays={}))


def test_existing_model_needs_force(path):
    other = replace(MODEL, lag_s=0.5)
    with pytest.raises(SelfsenseError, match="--force"):
        save_model(other, path)
    assert load_model(path).lag_s == MODEL.lag_s
    save_model(other, path, force=True)
    assert load_model(path).lag_s == 0.5


def test_damage_is_an_error_or_changes_nothing(path):
    @settings(max_examples=500, derandomize=True, deadline=None)
    @given(damaged(path.read_bytes(), most_changes=3))
    def check(data):
        path.write_bytes(data)
        try:
            assert model_id(load_model(path)) == model_id(MODEL)
        except SelfsenseError as error:
            assert "damaged" in str(error) or "newer" in str(error)

    check()


def test_newer_format(path):
    safetensors.numpy.save_file({}, path, {"selfsense_format": "5"})
    with pytest.raises(SelfsenseError, match=r"format 5, newer.*upgrade"):
        load_model(path)


@pytest.mark.parametrize("data", [b"", pickle.dumps({}), safetensors.numpy.save({})])
def test_other_files(path, data):
    path.write_bytes(data)
    with pytest.raises(SelfsenseError, match="not a selfsense model"):
        load_model(path)


def test_size_limit(path):
    with path.open("ab") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(SelfsenseError, match="past the limit"):
        load_model(path)


def test_wrong_kind(path):
    with pytest.raises(SelfsenseError, match="a face model, but a body model is needed"):
        load_model(path, "body")


def test_face_arrays_that_do_not_fit_the_method(path):
    with pytest.raises(SelfsenseError, match="what the learned method needs"):
        load_model(path, "face")


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_format_keeps_every_number_and_gives_the_masks_it_gave(version):
    stored = STORED / f"format-{version}-body-learned.model"
    model, before = load_model(stored), safetensors.numpy.load_file(stored)
    read, pedestal = before.pop("refiner/read.weight"), before.pop("pedestal", np.empty(0))
    np.testing.assert_equal({name: model.arrays[name] for name in before}, before)
    assert np.isin(read, model.arrays["refiner/read.weight"]).all()
    assert model.arrays["base"].sum() == pedestal.sum()

    known = json.loads(stored.with_suffix(".json").read_text())
    samples, truths = recorded(known["scene"], known["seed"], known["seconds"], take=1)
    found = np.array([result.self_mask for result in BodyMonitor(model).run(samples)]) > 0
    assert iou(found, truths) > known["whole_iou"] - 0.03


@pytest.mark.parametrize(
    "stored", sorted(STORED.glob("format-*-body-*.model")), ids=lambda x: x.stem
)
class TestStoredModels:
    """These files stand for users' models: never write them again."""

    def test_it_still_opens_and_predicts_the_same(self, stored):
        known = json.loads(stored.with_suffix(".json").read_text())
        predictor = open_predictor(load_model(stored, "body"))
        expected = predictor.expect(np.array(known["pose"]), np.array(known["movement"]))
        assert expected.grid.sum() == pytest.approx(known["grid_sum"], rel=1e-3)
        assert expected.body.sum() == pytest.approx(known["body_sum"], rel=1e-3)

    @pytest.mark.parametrize(
        "spoil", [lambda arrays: {}, lambda arrays: dict.fromkeys(arrays, np.zeros(1))]
    )
    def test_arrays_that_do_not_fit_the_method(self, stored, path, spoil):
        model = load_model(stored)
        save_model(replace(model, arrays=spoil(model.arrays)), path, force=True)
        with pytest.raises(SelfsenseError, match=f"what the {model.method} method needs"):
            load_model(path, model.kind)
