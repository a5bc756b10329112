"""Face models that several tests share."""

from functools import cache

from selfsense_ros.core.face.methods import learn_face
from selfsense_ros.core.face.mirror_test import MirrorTest
from selfsense_ros.core.face.settings import FaceLearningSettings
from support.cartoon_face import Cartoon

ONE_THREAD = FaceLearningSettings(threads=1)


@cache
def cartoon_model(cartoon=Cartoon(), expressions=60):
    return learn_face(cartoon.record(expressions), ONE_THREAD)


def conclude(model, samples):
    test = MirrorTest(model)
    for _ in test.run(samples):
        pass
    return test.conclusion
