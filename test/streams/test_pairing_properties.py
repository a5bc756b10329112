import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from selfsense_ros.core.body.motion_grid import MotionDetector
from selfsense_ros.core.body.prediction.forward_model import ForwardModel
from selfsense_ros.core.body.results import GRID_SHAPE, MotionGrid
from selfsense_ros.core.streams.samples import Command, Frame, JointSample
from support.puppet import START_NS, blank_model, builder_of, wall

MS = 10**6
NAMES = ("a", "b", "c")
CELLS = np.ones(GRID_SHAPE, np.float32)
quick = settings(max_examples=60, deadline=None, derandomize=True)

times = st.one_of(st.just(0), st.integers(1, 40).map(lambda n: n * 70 * MS), st.integers(0, 2**61))
names = st.lists(st.sampled_from([*NAMES, "d"]), max_size=4).map(tuple)
numbers = st.one_of(st.floats(-7, 7), st.floats())


@st.composite
def any_sample(draw):
    stamp_ns, received_ns, named = draw(times), draw(times), draw(names)
    kind = draw(st.sampled_from([Frame, JointSample, JointSample, Command]))
    if kind is Frame:
        return Frame(stamp_ns, received_ns, wall() // draw(st.sampled_from([1, 2, 255])))
    count = len(named) + draw(st.sampled_from([0, 0, 0, 1]))
    row = st.lists(numbers, min_size=count, max_size=count)
    if kind is JointSample:
        return JointSample(stamp_ns, received_ns, named, np.array(draw(row)))
    times_s = np.array(draw(st.lists(numbers, max_size=3)))
    positions = np.reshape([draw(row) for _ in times_s], (len(times_s), count))
    return Command(stamp_ns, received_ns, named, times_s, positions)


@quick
@given(st.lists(any_sample(), max_size=40), st.sampled_from([NAMES, NAMES[:1]]))
def test_any_input_gives_one_finite_prediction_a_frame_in_order(samples, wanted):
    model, detector, predictions = ForwardModel(blank_model(wanted)), MotionDetector(), []
    for sample in samples:
        model.add(detector.step(sample) if isinstance(sample, Frame) else sample)
        predictions += model.take_ready(sample.received_ns)
    predictions += model.flush()
    frames = [sample for sample in samples if isinstance(sample, Frame)]
    assert [each.stamp_ns for each in predictions] == [frame.time_ns for frame in frames]
    for each in predictions:
        assert np.isfinite([*each.pose, *each.movement]).all()
        assert each.known != bool(each.reason)
        assert (each.expected is None) == (len(each.pose) == 0)
    builder_of(samples, samples)


@quick
@given(st.integers(0, 999), st.integers(-300, 300), st.booleans())
def test_poses_match_interpolation_however_the_streams_interleave(seed, lag_ms, split):
    rng = np.random.default_rng(seed)
    groups = [NAMES[:1], NAMES[1:]] if split else [NAMES]
    arrivals, truth = [], {}
    for group in groups:
        stamps_ms = np.cumsum(rng.integers(5, 60, 100)) - 400
        positions = np.cumsum(rng.normal(0, 0.02, (100, len(group))), axis=0)
        truth |= {
            name: (stamps_ms, column) for name, column in zip(group, positions.T, strict=True)
        }
        for stamp_ms, received_ms, row in zip(
            stamps_ms, _late(rng, stamps_ms), positions, strict=True
        ):
            order = rng.permutation(len(group))
            named = tuple(group[index] for index in order)
            arrivals.append(JointSample(_ns(stamp_ms), _ns(received_ms), named, row[order]))
    frames_ms = np.arange(0, 1400, 70)
    for stamp_ms, received_ms in zip(frames_ms, _late(rng, frames_ms), strict=True):
        arrivals.append(MotionGrid(_ns(stamp_ms), _ns(received_ms), CELLS, 0.07, False))

    model, predictions = ForwardModel(blank_model(NAMES, lag_ms / 1000)), []
    for sample in sorted(arrivals, key=lambda sample: sample.received_ns):
        model.add(sample)
        predictions += model.take_ready(sample.received_ns)
    expected = np.transpose([np.interp(frames_ms - lag_ms, *truth[name]) for name in NAMES])
    np.testing.assert_allclose([each.pose for each in predictions], expected, atol=1e-9)


def _late(rng, stamps_ms):
    return np.maximum.accumulate(stamps_ms + rng.integers(0, 300, len(stamps_ms)))


def _ns(time_ms):
    return START_NS + int(time_ms) * MS
