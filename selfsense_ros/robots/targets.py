"""What each launch file starts, for each robot."""

from pathlib import Path

from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.io.model_file import load_model
from selfsense_ros.io.recording import Recording
from selfsense_ros.io.resources import share_path
from selfsense_ros.nodes.graph import BABBLER, NAMESPACE, SIMULATOR
from selfsense_ros.robots.arguments import (
    FaceArguments,
    NaoArguments,
    ReplayArguments,
    RobotArguments,
)
from selfsense_ros.robots.plan import (
    MAESTRO,
    NAOQI,
    POSITION_CONTROLLER,
    Plan,
    Program,
    Robot,
    make_plan,
)

SIMULATED = {"autostart": True, "stale_after_s": 2.0, "following_delay_s": 2.0}
"""A simulator that runs faster than real time makes each message's delay look longer."""
NAOQI_TOPICS = {
    "image": "/camera/front/image_raw",
    "joint_states": "/joint_states",
    "joint_angles": "/joint_angles",
}
REPLAY = f"/{NAMESPACE}/replay"
START_UP_S = 3
WATCH_S = 120.0


def nao(arguments: NaoArguments) -> Plan:
    babbler = BABBLER.having(strategy="paper") if arguments.method == "paper" else BABBLER
    if arguments.robot == "naoqi":
        # Left alone, the driver listens on every interface, for audio that is not needed here.
        connection = {"nao_ip": arguments.nao_ip, "qi_listen_url": "tcp://127.0.0.1:0"}
        driver = Program("naoqi_driver", "naoqi_driver_node", "robot", parameters=connection)
        robot = Robot((babbler, NAOQI), (driver,), NAOQI_TOPICS, "nao.yaml")
    elif arguments.robot == "webots":
        files = (str(share_path("resource") / "webots" / name) for name in ("nao.wbt", "nao.urdf"))
        webots = Program("webots_ros2_driver", "NAO", "robot", tuple(files))
        robot = Robot((babbler.having(**SIMULATED),), (webots,), config="nao.yaml", sim_time=True)
    else:
        nodes = (SIMULATOR.having(scene="nao", visitors=0.4), babbler.having(**SIMULATED))
        robot = Robot(nodes, config="nao.yaml", sim_time=True)
    return make_plan("body", robot, arguments)


def face(arguments: FaceArguments) -> Plan:
    babbler = BABBLER.having(strategy="expressions")
    if arguments.robot == "sim":
        nodes = (SIMULATOR.having(scene="face"), babbler.having(**SIMULATED))
        return make_plan("face", Robot(nodes, config="face.yaml", sim_time=True), arguments)

    _require(arguments.image, "image:= to name the camera's topic")
    _require(arguments.params_file, _own_copy(f"{arguments.robot}.yaml"))
    topics = {"image": arguments.image}
    if arguments.robot == "maestro":
        nodes = (babbler.having(joints_measured=False), MAESTRO)
    else:
        _require(arguments.command, "command:= to name the controller's topic")
        topics |= {"joint_states": arguments.joint_states, "commands": arguments.command}
        nodes = (babbler, POSITION_CONTROLLER)
    return make_plan("face", Robot(nodes, topics=topics), arguments)


def any_robot(arguments: RobotArguments) -> Plan:
    topics = {"image": arguments.image, "joint_states": arguments.joint_states}
    robot = Robot(topics=topics, sim_time=arguments.use_sim_time, learn_after_s=WATCH_S)
    if arguments.command:
        if arguments.host != "workstation":
            _require(arguments.params_file, _own_copy("robot.yaml"))
        topics = {**topics, "joint_trajectory": arguments.command}
        robot = Robot((BABBLER,), topics=topics, sim_time=arguments.use_sim_time)
    return make_plan("body", robot, arguments)


def replay(arguments: ReplayArguments) -> Plan:
    """Plays only the inputs, under private names, so that no recorded command reaches a robot."""
    bag = Path(arguments.bag).expanduser().absolute()
    joints = [name for name in arguments.joint_states.split(",") if name]
    recording = Recording(bag, arguments.image or None, joints)
    names = ("image", "joint_states", "joint_trajectory", "requested_pose")
    topics = {name: f"{REPLAY}/{name}" for name in names}
    if recording.camera.type_name.endswith("CompressedImage"):
        topics["image"] += "/compressed"
    played = {recording.camera.name: topics["image"]}
    played |= {topic.name: topics["joint_states"] for topic in recording.joints}
    played |= {topic.name: topics["joint_trajectory"] for topic in recording.commands}

    options = [str(bag), "--clock", "200", "--delay", str(START_UP_S), *["--loop"] * arguments.loop]
    options += ["--disable-keyboard-controls", "--topics", *played]
    options += ["--remap", *(f"{old}:={new}" for old, new in played.items())]
    player = Program("ros2bag", "play", "workstation", tuple(options))
    kind = load_model(Path(arguments.model).expanduser()).kind if arguments.model else "body"
    # Frames that play before the nodes are up are not gathered.
    learn_after_s = min(0.8 * recording.bag.duration_s, WATCH_S)
    robot = Robot(programs=(player,), topics=topics, sim_time=True, learn_after_s=learn_after_s)
    return make_plan(kind, robot, arguments)


def _require(value: str, what: str) -> None:
    if not value:
        raise SelfsenseError(f"this robot needs {what}")


def _own_copy(template: str) -> str:
    return f"params_file:= with its joints; start from a copy of {share_path('config') / template}"
