import pytest
from std_msgs.msg import String

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.resources import share_path
from support.live import LiveGraph
from support.stand_ins.webots import STEP_MS, Supervisor, load_plugin

URDF = share_path("resource") / "webots" / "nao.urdf"


def test_the_visitor_waits_for_a_model_and_then_crosses_the_view(tmp_path):
    robot, places = Supervisor(), []

    def step():
        robot.step(STEP_MS)
        plugin.step()
        places.append(robot.getFromDef("VISITOR").getField("translation").getSFVec3f()[1])

    with LiveGraph(tmp_path) as live:
        plugin = load_plugin(URDF, robot, namespace=live.namespace)
        try:
            for _ in range(100):
                step()
            assert set(places) == {-1.0}
            models = live.publisher(String, "model", readers=1, latched=True)
            models.publish(String(data="body.model"))
            live.wait(lambda: places[-1] > 0, "the visitor", meanwhile=step)
        finally:
            plugin.stop()


def test_a_device_that_the_robot_lacks_is_named():
    import rclpy

    with pytest.raises(SelfsenseError, match="CameraLeft"):
        load_plugin(URDF, Supervisor(), camera="CameraLeft")
    rclpy.try_shutdown()
