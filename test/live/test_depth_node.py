import numpy as np
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from selfsense_ros.core.body import results
from selfsense_ros.io.body_messages import result_message
from selfsense_ros.io.messages import header_message, image_message, live_message, to_ns
from selfsense_ros.msg import Agency
from selfsense_ros.nodes.graph import DEPTH_FILTER, remapped
from support.depth_scenes import before_the_room, depth_message, drawn, missing
from support.live import LiveGraph

SHAPE = (60, 80)
BODY, CUBE = drawn(SHAPE, (10, 10, 50, 20)), drawn(SHAPE, (50, 10, 60, 20))
MASKS = {"self_mask": BODY, "held_mask": CUBE, "presence_mask": drawn(SHAPE)}
METRES = before_the_room(BODY | CUBE)
FORMS = {"depth": (Image, "32FC1"), "points": (PointCloud2, "cloud")}


def test_depth_and_clouds_are_filtered_or_withheld_with_a_reason(tmp_path):
    spec = DEPTH_FILTER.having(remove_held=True, image_transport="compressed", silence_s=3600)
    with LiveGraph(tmp_path, remapped([spec], {"depth": "aligned/image_raw"})) as live:
        filtered = [live.collect(kind, f"{name}/filtered") for name, (kind, _) in FORMS.items()]
        infos = live.collect(CameraInfo, "depth/camera_info")
        kinds = dict.fromkeys(MASKS, Image) | {"agency": Agency, "points": PointCloud2}
        topics = {name: live.publisher(kind, name, readers=1) for name, kind in kinds.items()}
        topics["depth"] = live.publisher(Image, "aligned/image_raw", readers=1)
        live.publisher(CameraInfo, "aligned/camera_info", readers=1).publish(CameraInfo(width=80))
        live.wait(lambda: list(live.facts("depth_filter").values()).count("1") == 1, "the info")

        def send(second, frame_id="camera", known=True, **verdict):
            stamp_ns = second * 10**9
            for name, (_, form) in FORMS.items():
                topics[name].publish(depth_message(METRES, stamp_ns, form, frame_id, live_message))
            agency = results.Agency(
                stamp_ns, known, "" if known else "stale", 0, 0, 0, 0, **verdict
            )
            topics["agency"].publish(result_message(live_message, agency, "camera"))
            header = header_message(live_message, stamp_ns, "camera")
            for name, mask in MASKS.items():
                topics[name].publish(image_message(live_message, mask, header))

        for second, (complaint, options) in enumerate(
            [
                ("withheld: stale", {"known": False}),
                ("does not fit its joints", {"cause": "mismatch"}),
                ("not aligned", {"frame_id": "other"}),
            ],
            start=1,
        ):
            send(second, **options)
            live.wait(lambda text=complaint: text in live.complaint("depth_filter"), complaint)
        send(9, cause="visitor")
        live.wait(lambda: infos and all(filtered), "filtered depth")

    for (message,) in filtered:
        assert (to_ns(message.header.stamp), message.header.frame_id) == (9 * 10**9, "camera")
        assert np.array_equal(missing(message), (BODY | CUBE) > 0)
    assert (infos[0].header, infos[0].width) == (filtered[0][0].header, 80)
