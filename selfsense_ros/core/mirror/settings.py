"""Settings of the mirror tests."""

from selfsense_ros.core.settings import Settings, setting


class EvidenceSettings(Settings):
    error_rate: float = setting(
        0.001,
        "Greatest chance, for each hour, that a partner who can only guess the robot's movements "
        "is taken for the robot.",
        low=1e-12,
        high=0.1,
    )


class MirrorTestSettings(EvidenceSettings):
    latest_s: float = setting(
        0.4,
        "A face that follows later than this, beyond the lag that was learned, is someone else's.",
        unit="s",
        low=0.1,
        high=3.0,
    )


class BodyMirrorSettings(EvidenceSettings):
    left_arm: tuple[str, ...] = setting(
        (),
        "The left arm's joints, from the trunk outwards, ending with one that moves only the hand. "
        "Without them a twin passes for the mirror image.",
    )
    right_arm: tuple[str, ...] = setting((), "The same for the right arm. Only the touch uses it.")
    camera_lag_s: float = setting(
        0.0,
        "How much the pictures lag the joints. Up to 0.3 s more is allowed for.",
        unit="s",
        low=-2,
        high=2,
    )
    joint_noise: float = setting(
        0.004,
        "A joint that changes by less than this between frames stands still.",
        unit="rad",
        low=0.0001,
    )


class TouchSettings(Settings):
    trunk_depth: float = setting(
        0.31, "How far the face and chest are before the shoulders, in arm lengths.", low=0, high=1
    )
    hand_size: float = setting(
        0.19,
        "In arm lengths. A mark that the hand's middle can't come this near to is out of reach.",
        low=0.01,
        high=1,
    )
