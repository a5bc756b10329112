"""Settings of the depth filter."""

from selfsense_ros.core.settings import Settings, setting


class DepthSettings(Settings):
    remove_held: bool = setting(False, "Also remove what the robot carries or pushes.")
    max_skew_s: float = setting(
        0.06,
        "Depth is withheld if no colour frame is stamped this close to it.",
        unit="s",
        low=0.0,
        high=1.0,
    )
    assume_aligned: bool = setting(
        False, "Take depth whose `frame_id` is not the colour camera's, though its view is."
    )
