import pytest

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.robots.maestro_board import MaestroBoard, Servo
from support.stand_ins.maestro import Maestro

SERVOS = {
    "brow": Servo(channel=2, low=-1, high=1, low_us=1000, high_us=2000),
    "jaw": Servo(channel=5, low=0, high=0.5, low_us=1800, high_us=1300),
}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr("selfsense_ros.robots.maestro_board.TIMEOUT_S", 2.0)


def test_angles_become_calibrated_pulses_also_beyond_the_ends():
    with Maestro() as maestro:
        board = MaestroBoard(maestro.port, SERVOS)
        board.move({"brow": 0.0, "jaw": 0.1})
        assert board.read() == pytest.approx({"brow": 0.0, "jaw": 0.1})
        board.move({"brow": 1.2, "jaw": 0.5})
        board.read()
        assert maestro.targets == [(2, 6000), (5, 6800), (2, 8400), (5, 5200)]


def test_reading_moves_nothing_and_leaves_out_servos_that_are_off():
    with Maestro({5: 7200}) as maestro:
        assert MaestroBoard(maestro.port, SERVOS).read() == {"jaw": 0.0}
        assert maestro.targets == []


def test_a_board_that_fell_silent_is_named_and_found_again():
    with Maestro({2: 6000}) as maestro:
        board = MaestroBoard(maestro.port, SERVOS)
        maestro.answers = False
        with pytest.raises(SelfsenseError, match=maestro.port):
            board.read()
        maestro.answers = True
        assert board.read() == {"brow": 0.0}


def test_a_missing_port_is_named(tmp_path):
    with pytest.raises(SelfsenseError, match=r"no Maestro on .*absent"):
        MaestroBoard(str(tmp_path / "absent"), SERVOS).read()


@pytest.mark.parametrize("change", [{"channel": 2}, {"high": -1}, {"high_us": 1800}])
def test_a_contradictory_calibration_is_refused(change, tmp_path):
    servos = SERVOS | {"jaw": SERVOS["jaw"].model_copy(update=change)}
    with pytest.raises(SelfsenseError):
        MaestroBoard(str(tmp_path / "port"), servos)
