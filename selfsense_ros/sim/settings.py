"""Everything about a built-in scene that its name and seed leave open."""

from typing import Literal

from selfsense_ros.core.settings import Settings, setting


class SceneSettings(Settings):
    take: int = setting(
        0, "Another take has the same robot and room, with other movements and visitors.", low=0
    )
    joints: tuple[str, ...] = setting((), "The joints that move; the scene's own choice if empty.")
    truth: Literal["none", "body", "all"] = setting("none", "How much ground truth to draw.")

    width: int = setting(320, "Image width.", unit="px", low=32, high=1920)
    height: int = setting(240, "Image height.", unit="px", low=32, high=1200)
    fps: float = setting(15.0, "Camera frame rate.", unit="Hz", low=1, high=120)
    lag_s: float = setting(
        0.06, "How much older a picture is than its stamp.", unit="s", low=0, high=1
    )
    noise: float = setting(2.0, "Standard deviation of pixel noise.", unit="levels", low=0, high=50)
    jpeg_quality: int = setting(0, "JPEG quality of the pictures; 0 for none.", low=0, high=100)
    exposure_drift: float = setting(0.0, "Share by which brightness wanders.", low=0, high=0.9)
    repeats: float = setting(0.0, "Share of frames that repeat the last one.", low=0, high=0.9)
    sway_px: float = setting(0.0, "How far the camera sways.", unit="px", low=0, high=30)
    shadows: bool = setting(False, "Cast shadows.")

    visitors: float = setting(0.0, "Share of the time with a visitor.", low=0, high=1)
    visitor: Literal["any", "walker", "front", "twin"] = setting(
        "any",
        "Who visits: anyone, a person walking by, things passing in front of the body, "
        "or an identical robot.",
    )
    stay_s: float = setting(
        0.0, "How long a visitor stands still on its way.", unit="s", low=0, high=600
    )
    ball: Literal["none", "still", "late", "moved"] = setting(
        "still", "A ball behind the arm. It may roll in late, or to another place now and then."
    )
    rearranged: bool = setting(False, "Move the furniture and change the pictures on the wall.")
    carried: bool = setting(False, "Put an object in the robot's hand.")
    arm_pushes: float = setting(0.0, "Share of the time the arm is pushed.", low=0, high=1)
    robot_pushes: float = setting(0.0, "Share of the time the camera is pushed.", low=0, high=1)

    face: Literal["zeno", "boxy"] = setting("zeno", "Which head the face scene has.")
    camera: Literal["fixed", "head"] = setting(
        "fixed", "The face's camera: on its chest, or on its head, which is then held still."
    )
    feedback: Literal["commanded", "measured"] = setting(
        "commanded", "What the face reports: its commands, as PWM servos do, or its positions."
    )
    partner: Literal[
        "mirror", "twin", "stranger", "contrary", "mimic", "replay", "photograph", "nobody"
    ] = setting("mirror", "What the face, or the body of a mirror scene, stands before.")
    beside: Literal["nobody", "twin", "stranger"] = setting("nobody", "Who is beside the partner.")
    partner_delay_s: float = setting(0.0, "How late the partner moves.", unit="s", low=0, high=10)
    marked: bool = setting(
        False,
        "Put a mark on the face, or on a mirror scene's partner, or on whoever is beside that.",
    )
    black_background: bool = setting(False, "Leave out the room behind the face.")
    room_photo: str = setting("", "A photograph to show behind the partner, in place of the room.")
    skin_photo: str = setting("", "A photograph whose grain covers the head.")
    roll_deg: float = setting(0.0, "Rolls the face's picture.", low=-180, high=180)
    slant_deg: float = setting(0.0, "Slants the face's picture, in perspective.", low=0, high=70)
    aside_deg: float = setting(0.0, "Sees the head from this far to one side.", low=-70, high=70)
    glare: float = setting(0.0, "How much a streak of light whitens the face.", low=0, high=1)
    hand_held: bool = setting(False, "The face shows in a small mirror that wavers.")
    blur_px: float = setting(0.0, "How far the face is out of focus.", unit="px", low=0, high=20)
