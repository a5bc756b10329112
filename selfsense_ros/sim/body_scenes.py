"""The stages of the body scenes, as the scene table names them."""

from functools import partial

from selfsense_ros.sim.arms import generated_arm
from selfsense_ros.sim.body_stage import BodyStage
from selfsense_ros.sim.nao import ARM, ELBOW, HEAD, nao
from selfsense_ros.sim.settings import SceneSettings


def _nao(ranges: dict[str, tuple[float, float]], seed: int, settings: SceneSettings) -> BodyStage:
    chosen = {name: span for name, span in (ARM | HEAD).items() if name in settings.joints}
    return BodyStage(nao(chosen or ranges), seed, settings, white=False)


def _arm(
    joints: int, seed: int, settings: SceneSettings, white: bool = False, head: bool = False
) -> BodyStage:
    return BodyStage(generated_arm(seed, joints, white, head), seed, settings, white)


nao_elbow = partial(_nao, ELBOW)
nao_arm = partial(_nao, ARM)
nao_head = partial(_nao, ELBOW | HEAD)
arm3, arm4, arm5, arm6, arm7 = (partial(_arm, joints) for joints in range(3, 8))
arm_white = partial(_arm, 4, white=True)
arm_head = partial(_arm, 4, head=True)
