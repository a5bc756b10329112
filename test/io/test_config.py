import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.settings import Settings, setting
from selfsense_ros.io.config import load_settings


class Inner(Settings):
    threshold: float = setting(0.5, "A nested setting.")


class Example(Settings):
    rate_hz: float = setting(5.0, "A rate.", low=0)
    enabled: bool = setting(False, "A switch.")
    names: tuple[str, ...] = setting((), "Some joints.")
    motion: Inner = Inner()
    joints: dict[str, Inner] = setting({}, "Groups by name.")


CLEAN = "rate_hz: 10.0\nenabled: true\nnames: [épaule, no]\nmotion:\n  threshold: 0.001\n"


def load(tmp_path, data):
    (tmp_path / "robot.yaml").write_bytes(data)
    return load_settings(tmp_path / "robot.yaml", Example)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("10.0", "10").encode(),
        CLEAN.replace("10.0", '"10"').encode(),
        CLEAN.replace("0.001", "1e-3").encode(),
        CLEAN.replace("true", "yes").encode(),
        f"# Mine\n---\n{CLEAN.rstrip()}".encode(),
    ],
)
def test_yaml_as_people_type_it(tmp_path, data):
    assert load(tmp_path, data) == Example(
        rate_hz=10.0, enabled=True, names=("épaule", "no"), motion=Inner(threshold=0.001)
    )


def test_empty_file_gives_the_defaults(tmp_path):
    assert load(tmp_path, b"# Nothing yet\n") == Example()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"rate_Hz: 1", "'rate_Hz' is not a setting; did you mean 'rate_hz'"),
        (b"motion: {treshold: 1}", "'motion.treshold'.*did you mean 'motion.threshold'"),
        (b"joints: {elbow: {treshold: 1}}", "did you mean 'joints.elbow.threshold'"),
        (b"threshold: 1", "did you mean 'motion.threshold'"),
        (b"rate_hz: 0,5", r"rate_hz \(given '0,5'\).*number"),
        (b"rate_hz: -1", "rate_hz.*greater than or equal to 0"),
        (b"rate_hz: .nan", "rate_hz.*finite"),
        (b"rate_hz: 1\nrate_hz: 2", "line 2.*duplicate"),
        (b"motion:\n\tthreshold: 1", "line 2"),
        (b"rate_hz:1", "name: value"),
        (b"names: [\xe9paule]", "UTF-8"),
        (b"rate_hz: !!python/name:math.pi", "line 1"),
        pytest.param(b"#" * 2**20, "too large", id="huge"),
    ],
)
def test_mistakes_are_named_in_one_line(tmp_path, data, message):
    with pytest.raises(SelfsenseError, match=rf"^[^\n]*robot\.yaml[^\n]*{message}[^\n]*$"):
        load(tmp_path, data)
