"""Babbling, learning, saving and monitoring, with the simulator as the robot."""

import signal
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import String

from selfsense_ros.io.messages import to_ns
from selfsense_ros.io.model_file import load_model, model_id
from selfsense_ros.msg import Agency
from selfsense_ros.nodes.graph import FORWARD_MODEL, SIMULATOR, body_nodes, with_parameters
from selfsense_ros.nodes.simulator import FRAMES_AHEAD
from support.bags import visit
from support.feed import Feed
from support.launches import launched_nodes
from support.live import LiveGraph


def set_parameter(live, node, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return live.call(f"{node}/set_parameters", SetParameters, request).results[0]


def test_a_live_run_babbles_learns_saves_and_monitors(tmp_path):
    taken = tmp_path / "nao.model"
    taken.write_text("an earlier model")
    changes = {
        "simulator": {"fps": 10, "visitors": 0.5, "truth": "body"},
        "forward_model": {"method": "paper", "learn_after_s": 30, "save_to": f"{taken}/no.model"},
    }
    nodes = launched_nodes("nao")
    with LiveGraph(tmp_path, [each.having(**changes.get(each.name, {})) for each in nodes]) as live:
        verdicts = live.collect(Agency, "agency")
        states = live.collect(String, "learning", latched=True)
        paths = live.collect(String, "model", latched=True)
        facts = live.collect(DiagnosticArray, "truth/facts")
        bodies = live.collect(Image, "truth/body")

        def visited():
            return any(
                each.key == "visiting" and float(each.value)
                for message in facts
                for each in message.status[0].values
            )

        live.wait(lambda: states and states[-1].data == "gathering", "gathering")
        assert not live.call("forward_model/save").success
        facts.clear()
        live.wait(lambda: states[-1].data == "learning", "learning to start")
        assert not visited()
        assert any(bodies[-1].data)
        live.wait(lambda: "can't save" in live.complaint("forward_model"), "a failure to save")
        assert set_parameter(live, "forward_model", "save_to", str(taken)).successful
        assert live.call("forward_model/save").success
        live.wait(lambda: paths, "the model, which was not lost")
        assert any(each.reason == "no model yet (learning)" for each in verdicts)
        live.wait(visited, "a visitor")
        live.wait(lambda: any(each.external for each in verdicts), "the visitor to be noticed")

        saved = Path(paths[0].data)
        assert taken.read_text() == "an earlier model"
        assert saved.parent == tmp_path
        assert "exists" in live.call("forward_model/save").message
        assert set_parameter(live, "forward_model", "save_to", str(tmp_path / "copy")).successful
        assert live.call("forward_model/save").success
        assert model_id(load_model(tmp_path / "copy")) == model_id(load_model(saved))

        live.stop("forward_model", signal.SIGKILL)
        live.start(live.specs["forward_model"])
        live.wait(lambda: live.facts("forward_model").get("model") == str(saved), "the same model")
        verdicts.clear()
        live.wait(lambda: any(each.known for each in verdicts), "verdicts after the restart")


def test_nothing_to_learn_is_reported_and_gathering_goes_on(tmp_path):
    with LiveGraph(tmp_path, [FORWARD_MODEL.having(method="paper")]) as live:
        assert live.call("forward_model/learn").success
        live.wait(lambda: "no usable image" in live.complaint("forward_model"), "the failure")
        Feed(live, visit()).until(lambda: live.facts("forward_model")["gathered"] != "0 s")
    assert not list(tmp_path.rglob("*.model"))


def test_learning_follows_the_babbler_and_says_when_it_missed_it(tmp_path):
    with LiveGraph(tmp_path) as live:
        babbling = live.publisher(String, "babbling", latched=True)
        states = live.collect(String, "learning", latched=True)
        babbling.publish(String(data="covered"))
        live.start(FORWARD_MODEL)
        live.wait(lambda: "start it again" in live.complaint("forward_model"), "the advice")
        assert [each.data for each in states] == ["gathering"]
        babbling.publish(String(data="babbling"))
        live.wait(lambda: "start it again" not in live.complaint("forward_model"), "a new start")
        babbling.publish(String(data="covered"))
        live.wait(lambda: any(each.data == "learning" for each in states), "learning")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_learning_process_ends_with_its_node(tmp_path, number):
    with LiveGraph(tmp_path, [FORWARD_MODEL]) as live:
        pid = live.processes["forward_model"].pid
        assert live.call("forward_model/learn").success
        (child,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        live.stop("forward_model", number)
        maps = Path(f"/proc/{child}/exe")
        live.wait(lambda: not maps.exists(), "the learning process to end")


def test_the_simulator_runs_no_faster_than_its_consumers(tmp_path):
    nodes = (SIMULATOR.having(fps=100, width=64, height=48), *body_nodes())
    with LiveGraph(tmp_path, with_parameters(nodes, use_sim_time=True, silence_s=3600)) as live:
        ticks, verdicts = live.collect(Clock, "/clock"), live.collect(Agency, "agency")
        live.wait(lambda: sum("no model" in each.reason for each in verdicts) > 20, "verdicts")
        live.wait(lambda: ticks, "the clock")
        live.processes["motion_grid"].send_signal(signal.SIGSTOP)
        for _ in range(2):
            live.status.pop("simulator", None)
            live.wait(lambda: "simulator" in live.status, "a second to pass")
        ahead_ns = to_ns(ticks[-1].clock) - to_ns(verdicts[-1].header.stamp)
        live.processes["motion_grid"].send_signal(signal.SIGCONT)
        assert ahead_ns <= (FRAMES_AHEAD + 3) * 10_000_000

        assert set_parameter(live, "simulator", "visitors", 1).successful
        refusal = set_parameter(live, "simulator", "visitor", "ghost")
        assert not refusal.successful
        assert "walker" in refusal.reason
