import numpy as np
import pytest

from selfsense_ros.io import messages

cv_bridge = pytest.importorskip("cv_bridge", reason="cv_bridge is not installed")


@pytest.mark.parametrize(("shape", "encoding"), [((6, 10, 3), "bgr8"), ((6, 10), "mono8")])
def test_published_images_round_trip(shape, encoding):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    header = messages.header_message(messages.live_message, 1)
    message = messages.image_message(messages.live_message, image, header)
    assert np.array_equal(cv_bridge.CvBridge().imgmsg_to_cv2(message, encoding), image)
    back = cv_bridge.CvBridge().cv2_to_imgmsg(image, encoding)
    assert (back.step, bytes(back.data)) == (message.step, bytes(message.data))
