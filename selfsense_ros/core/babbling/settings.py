"""Settings of the babbler."""

from typing import Literal

from selfsense_ros.core.settings import Settings, setting


class BabblingSettings(Settings):
    strategy: Literal["coverage", "paper", "expressions", "gestures"] = setting(
        "coverage",
        "How poses are chosen: evenly over those the camera sees, by the paper's random walk, "
        "as facial expressions that are each held, or as short gestures for a mirror.",
    )
    gesture_group: tuple[str, ...] = setting(
        (), "The joints that gesture together, such as one arm. If empty, the first half."
    )
    seed: int = setting(
        0, "Seed of the random movements. With 0, gestures differ on every run.", low=0
    )
    until_covered: bool = setting(
        True, "Stop once more babbling would add few new poses. Expressions and gestures go on."
    )
    longest_move_s: float = setting(
        2.0,
        "Longest command. A robot whose babbler is killed rests after at most this long.",
        unit="s",
        low=0.2,
        high=5.0,
    )
    hold_s: float = setting(
        1.2, "Shortest hold of an expression; each is up to 30% longer.", unit="s", low=0, high=60
    )
    request_hold_s: float = setting(
        4.0,
        "How long a requested pose is held, unless another is requested.",
        unit="s",
        low=0,
        high=3600,
    )
    stale_after_s: float = setting(
        0.5, "Stop when a joint has not been reported for this long.", unit="s", low=0.01, high=5
    )
    joints_measured: bool = setting(
        True, "False where joint states only repeat the commands, as with PWM servos."
    )
    following_tolerance: float | None = setting(
        None,
        "Stop when a joint is stuck this far from its command, or a quarter of its range if less. "
        "If unset, a tenth of its range and at most 0.15.",
        unit="rad",
        low=0.001,
        high=1.0,
    )
    following_delay_s: float = setting(
        0.5, "How late a joint may respond to a command.", unit="s", low=0, high=3
    )
    joint_noise: float = setting(
        0.004,
        "A reading that changes by less than this, or 4% of its range if less, stands still.",
        unit="rad",
        low=0.0001,
        high=0.1,
    )
