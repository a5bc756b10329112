"""The learned method end to end, on the simulated Nao that it shares with other tests."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from selfsense_ros.core.body.data.builder import DatasetBuilder
from selfsense_ros.core.body.learned.dataset import Dataset
from selfsense_ros.core.body.methods import learn_body
from selfsense_ros.core.body.monitor import BodyMonitor
from selfsense_ros.core.body.settings import AttenuationSettings, BodyLearningSettings
from selfsense_ros.core.errors import NothingToLearnError, SelfsenseError
from selfsense_ros.core.streams.samples import Command, Frame, JointSample, Sample
from selfsense_ros.experiments.scoring import Outcome, Scorer
from selfsense_ros.sim.scenes import open_scene, record
from selfsense_ros.sim.settings import SceneSettings
from support.bags import babbling, body_model, changed, iou, learn_from, recorded, visit


def figures(seconds=12, **options):
    recorded = list(
        record(open_scene("nao", 3, SceneSettings(take=2, truth="all", **options)), seconds, 3)
    )
    samples = (each for each in recorded if isinstance(each, Sample))
    truths = (each for each in recorded if not isinstance(each, Sample))
    scorer = Scorer(np.zeros((240, 320), bool))
    for result, truth in zip(BodyMonitor(body_model()).run(samples), truths, strict=True):
        scorer.add(Outcome.of(result), truth)
    return scorer.figures()


def alone(seconds=6):
    """Part of the learning recording, without its commands."""
    end_ns = babbling()[0].received_ns + seconds * 10**9
    return [s for s in babbling() if s.received_ns < end_ns and not isinstance(s, Command)]


def miswired(samples):
    others = [each for each in babbling() if isinstance(each, JointSample)][::-1]
    return changed(samples, JointSample, positions=lambda _: others.pop(0).positions)


def verdicts(samples):
    return [result.agency for result in BodyMonitor(body_model()).run(samples)]


def test_finds_its_body_and_a_visitor_in_a_rearranged_room_under_drifting_exposure():
    found = figures(20, visitors=0.4, rearranged=True, exposure_drift=0.2)
    assert found["AUROC"] > 0.98
    assert found["found"] > 0.8
    assert found["false alarms"] < 0.03
    assert found["whole IoU"] > 0.9
    assert found["ball kept"] > 0.9
    assert found["visitor kept"] > 0.85
    assert found["unknown"] < 0.01


def test_a_swaying_camera_raises_no_alarm_and_a_pushed_one_does():
    assert figures(8, sway_px=3)["false alarms"] < 0.03
    assert figures(robot_pushes=0.4)["found"] > 0.7


def test_its_own_arm_is_external_when_the_joints_say_otherwise():
    assert np.mean([each.cause == "mismatch" for each in verdicts(miswired(alone()))[10:]]) > 0.8


def test_a_pose_far_from_all_it_learned_is_not_judged():
    judged = verdicts(changed(alone(1), JointSample, positions=lambda pose: pose + 6))
    assert not any(each.known or each.external for each in judged)
    assert "far from" in judged[-1].reason


def test_a_pose_far_from_all_it_learned_still_gets_its_mask():
    samples, truths = recorded("nao", 3, 4, take=2)
    far = changed(samples, JointSample, positions=lambda pose: pose + 6)
    masks = np.array([result.self_mask for result in BodyMonitor(body_model()).run(far)]) > 0
    assert iou(masks, truths) > 0.9


def shifted(right, down):
    slide = np.array([[1.0, 0, right], [0, 1, down]])
    return lambda image: cv2.warpAffine(image, slide, (320, 240), borderMode=cv2.BORDER_REPLICATE)


def flickering(image):
    bands = 1 + 0.2 * np.sin(np.arange(240) / 13 + int(image.sum()))
    return cv2.convertScaleAbs(image * bands[:, None, None])


@pytest.mark.parametrize(
    "change",
    [
        lambda image: cv2.convertScaleAbs(image, alpha=0.35),
        lambda image: cv2.transform(image, np.diag([0.7, 0.95, 1.1])),
        flickering,
        shifted(22, -12),
    ],
    ids=["dim", "warm", "flicker", "knocked"],
)
def test_another_light_or_a_knock_is_quiet(change):
    judged = verdicts(changed(alone(4), Frame, image=change))[5:]
    assert np.mean([each.clear and not each.external for each in judged]) > 0.95


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda image: image[..., [1, 1, 1]].copy(), "grey"),
        (lambda image: image[..., ::-1].copy(), "swapped"),
        (lambda image: image[::-1, ::-1].copy(), "upside down"),
        (shifted(40, -25), "camera has moved since learning, by 15%"),
    ],
    ids=["grey", "swapped", "flipped", "moved far"],
)
def test_a_picture_unlike_the_learned_one_is_not_judged_and_has_no_mask(change, reason):
    monitor = BodyMonitor(body_model())
    results = list(monitor.run(changed(alone(4), Frame, image=change)))[30:]
    assert not any(each.agency.known or each.self_mask.any() for each in results)
    assert reason in results[-1].agency.reason
    assert reason in monitor.health()["warning: camera"]


@pytest.mark.parametrize(
    "zone", [(), (0, 150, 100, 150, 100, 239, 0, 239)], ids=["all", "elsewhere"]
)
def test_a_visitor_that_stops_in_the_zone_is_present_until_the_scene_is_accepted(zone):
    lefts = iter(np.clip(400 - 10 * np.arange(99), 250, None).tolist())

    def visited(image):
        return cv2.rectangle(image.copy(), (next(lefts), 10, 40, 50), (200, 40, 220), -1)

    monitor = BodyMonitor(body_model(), AttenuationSettings(zone=zone))
    results = monitor.run(changed(alone(4), Frame, image=visited))
    still = list(islice(results, 50))[30:]
    assert all(
        each.agency.present == each.presence_mask[35, 270].any() == (not zone) for each in still
    )
    assert not any(each.agency.external for each in still)
    monitor.attenuator.accept_scene()
    assert all(each.agency.clear for each in results)


def test_a_visitor_in_the_robots_colours_stays_present_when_the_body_stops_fitting():
    lefts, samples = iter(np.clip(400 - 10 * np.arange(200), 250, None).tolist()), alone(10)
    seen = max(BodyMonitor(body_model()).run(alone(4)), key=lambda each: each.self_mask.sum())
    colour = np.median(seen.frame.image[seen.self_mask > 0], axis=0).tolist()

    def visited(image):
        return cv2.rectangle(image.copy(), (next(lefts), 10, 60, 90), colour, -1)

    samples, half = changed(samples, Frame, image=visited), len(samples) // 2
    samples[half:] = miswired(samples[half:])
    judged = [each for each in verdicts(samples)[30:] if each.known]
    assert sum(each.cause == "mismatch" for each in judged) > 10
    assert all(each.present for each in judged)


def test_a_visitor_who_came_while_the_camera_was_off_leaves_nothing_present():
    def is_off(sample):
        return 3e9 < sample.received_ns - visit()[0].received_ns < 5.2e9

    judged = verdicts([each for each in visit() if not (isinstance(each, Frame) and is_off(each))])
    assert any(each.present for each in judged)
    assert all(each.clear for each in judged[-15:])


def test_pixel_age_is_zero_in_view_and_grows_behind_the_body():
    monitor = BodyMonitor(body_model())
    results = monitor.run(alone())
    first = next(results)
    assert np.isinf(monitor.attenuator.pixel_age()[first.self_mask > 0]).all()
    *_, last = results
    age_s = monitor.attenuator.pixel_age()
    assert 0 < np.median(age_s[last.self_mask > 0]) < 6
    assert not age_s[cv2.dilate(last.self_mask, None, iterations=8) == 0].any()


@pytest.fixture(scope="module")
def with_a_fidgeting_joint():
    def extended(sample):
        angle, names = np.sin(sample.stamp_ns / 7e8), (*sample.names, "unseen")
        positions = np.append(sample.positions, angle) * np.resize([4096, 57.3, 1], len(names))
        return replace(sample, names=names, positions=positions)

    return [extended(each) if isinstance(each, JointSample) else each for each in babbling()]


def test_learning_keeps_the_joints_that_matter_in_any_unit_and_is_repeatable(
    with_a_fidgeting_joint,
):
    first, second = (
        learn_from(with_a_fidgeting_joint, BodyLearningSettings(effort=0.05)) for _ in range(2)
    )
    assert set(first.joint_names) == {"LElbowYaw", "LElbowRoll"}
    assert "unseen" in first.dropped_joints
    assert first.lag_s == pytest.approx(SceneSettings().lag_s, abs=0.015)
    assert all(np.array_equal(array, second.arrays[name]) for name, array in first.arrays.items())


def test_a_model_is_not_extended_from_another_viewpoint():
    builder = DatasetBuilder()
    for sample in changed(babbling(), Frame, image=shifted(32, 0)):
        builder.add(sample)
    with pytest.raises(SelfsenseError, match=r"camera has moved .* by 10%"):
        learn_body(builder, base=body_model())


def test_a_model_that_fails_its_own_test_is_refused():
    dataset, random = Dataset.stored_in(body_model()), np.random.default_rng(0)
    keys = {
        row: replace(key, label=np.roll(key.label, random.integers(240, size=2), (0, 1)))
        for row, key in dataset.key_frames.items()
    }
    spoiled = replace(body_model(), arrays=replace(dataset, key_frames=keys).arrays())
    with pytest.raises(NothingToLearnError, match="fails its own test"):
        learn_body(None, BodyLearningSettings(effort=0.02), base=spoiled)
