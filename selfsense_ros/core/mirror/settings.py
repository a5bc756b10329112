"""Settings of the mirror test."""

from selfsense_ros.core.settings import Settings, setting


class MirrorTestSettings(Settings):
    error_rate: float = setting(
        0.001,
        "Greatest chance, in each hour, that a partner who can only guess the robot's movements "
        "is taken for the robot.",
        low=1e-12,
        high=0.1,
    )
    latest_s: float = setting(
        0.4,
        "A partner that follows later than this is someone else. For a face it counts from the "
        "lag that was learned, and for a body from the joint states.",
        unit="s",
        low=0.1,
        high=3.0,
    )
