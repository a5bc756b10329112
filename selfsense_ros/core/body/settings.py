"""Settings of the body stages and of learning."""

from pydantic import field_validator

from selfsense_ros.core.model import Method
from selfsense_ros.core.settings import Settings, setting

MAX_CORNERS = 256
MAX_COORDINATE = 30_000


class PairingSettings(Settings):
    joint_wait_s: float = setting(
        0.5,
        "How long a frame waits for joints that have fallen silent before it is left unjudged.",
        unit="s",
        low=0.0,
        high=10.0,
    )


class CommandSettings(Settings):
    topic_only: bool = setting(
        False,
        "The robot is driven by trajectories on a topic and in no other way, so that a movement "
        "between them is a push.",
    )


class AttenuationSettings(Settings):
    zone: tuple[float, ...] = setting(
        (),
        "The corners of the polygon in which visitors count, as x1, y1, x2, y2 and so on. If "
        "empty, the whole picture.",
        unit="px",
    )

    @field_validator("zone")
    @classmethod
    def _is_polygon(cls, zone: tuple[float, ...]) -> tuple[float, ...]:
        if zone and (len(zone) % 2 or not 3 <= len(zone) // 2 <= MAX_CORNERS):
            raise ValueError(f"give x and y of 3 to {MAX_CORNERS} corners, not {len(zone)} numbers")
        if any(abs(value) > MAX_COORDINATE for value in zone):
            raise ValueError(f"corners must lie within {MAX_COORDINATE:,} pixels")
        return zone


class BodyLearningSettings(Settings):
    method: Method = setting("learned", "The learned self-model, or the published k-NN method.")
    seed: int = setting(0, "Seed of every random choice made in learning.", low=0, high=2**32 - 1)
    effort: float = setting(
        1.0,
        "How long the learned method trains, against its usual. More gives a sharper mask.",
        low=0.02,
        high=50.0,
    )
    networks: str = setting(
        "",
        "A folder that holds dinov2-small and sam2.1-hiera-tiny. If empty, they come from the "
        "Hugging Face hub on first use.",
    )
