"""The two heads, as MJCF. Each faces +x with its left at +y and its centre at the origin."""

from dataclasses import dataclass

from selfsense_ros.sim.rendering import numbers

SERVOS = {
    "brow": (-0.4, 0.4),
    "eyelid": (0.0, 1.2),
    "gaze": (-0.5, 0.5),
    "mouth_corners": (-0.45, 0.45),
    "jaw": (0.0, 0.35),
    "head_turn": (-0.35, 0.35),
}
"""Ranges in radians. A positive gaze or head turn is to the robot's own left."""
HEAD_GROUP, BODY_GROUP = 1, 2
Vector = tuple[float, ...]


@dataclass(frozen=True)
class Head:
    parts: str
    linkage: dict[str, tuple[str, float]]
    """For each MJCF joint, the servo that drives it and the gear ratio."""
    lens: Vector
    """Where a camera on the head sits."""
    mark_spots: tuple[tuple[float, float], ...]
    """Bare skin on the left half of the face, as (y, z)."""
    face_area_m2: float
    """Seen from the front."""


def _geom(kind: str, size: Vector, pos: Vector, colour: Vector, more: str = "") -> str:
    return (
        f'<geom type="{kind}" size="{numbers(size)}" pos="{numbers(pos)}" '
        f'rgba="{numbers(colour, 1)}" {more}/>'
    )


def _egg(size: Vector, pos: Vector, colour: Vector, more: str = "") -> str:
    return _geom("ellipsoid", size, pos, colour, more)


def _rod(radius: float, start: Vector, end: Vector, colour: Vector) -> str:
    return (
        f'<geom type="capsule" size="{radius}" fromto="{numbers(start, end)}" '
        f'rgba="{numbers(colour, 1)}"/>'
    )


def _moving(name: str, pos: Vector, axis: Vector, *parts: str, kind: str = "hinge") -> str:
    joint = f'<joint name="{name}" type="{kind}" axis="{numbers(axis)}"/>'
    return f'<body name="{name}" pos="{numbers(pos)}">{joint}{"".join(parts)}</body>'


def _linkage(**gears: float) -> dict[str, tuple[str, float]]:
    pairs = ("brow", "eyelid", "gaze", "mouth_corners")
    joints = {f"{servo}{side}": servo for servo in pairs for side in (1, -1)}
    joints |= {"jaw": "jaw", "head_turn": "head_turn"}
    return {joint: (servo, gears.get(servo, 1.0)) for joint, servo in joints.items()}


def _zeno() -> Head:
    """A boy's face in soft skin, with a side parting."""
    skin, lid, hair = (0.96, 0.76, 0.62), (0.88, 0.64, 0.52), (0.3, 0.17, 0.09)
    lip, white, black = (0.75, 0.3, 0.3), (1.0, 1.0, 1.0), (0.04, 0.03, 0.03)
    head = [
        _egg((0.078, 0.076, 0.088), (0, 0, 0.012), skin),
        _egg((0.06, 0.058, 0.036), (0.012, 0, -0.031), skin),
        _egg((0.013, 0.011, 0.013), (0.078, 0, -0.014), skin),
        _egg((0.074, 0.084, 0.068), (-0.024, 0, 0.048), hair),
        _egg((0.024, 0.05, 0.017), (0.034, 0.016, 0.089), hair, 'euler="-0.3 0 0"'),
        _egg((0.02, 0.028, 0.014), (0.026, -0.042, 0.082), hair, 'euler="0.7 0 0"'),
        _egg((0.022, 0.025, 0.018), (0.046, 0, -0.056), (0.25, 0.04, 0.06)),
        _geom("box", (0.004, 0.013, 0.003), (0.068, 0, -0.049), white),
        _moving(
            "jaw",
            (0.0, 0, -0.035),
            (0, 1, 0),
            _egg((0.05, 0.045, 0.025), (0.02, 0, -0.033), skin),
            _rod(0.0042, (0.069, -0.012, -0.018), (0.069, 0.012, -0.018), lip),
        ),
    ]
    for side in (1, -1):
        eye = (0.058, 0.03 * side, 0.014)
        head += [
            _egg((0.009, 0.011, 0.019), (0, 0.077 * side, 0), skin),
            _moving(
                f"gaze{side}",
                eye,
                (0, 0, 1),
                _geom("sphere", (0.019,), (0, 0, 0), white),
                _egg((0.004, 0.009, 0.009), (0.016, 0, 0), (0.15, 0.42, 0.3)),
                _egg((0.003, 0.0045, 0.0045), (0.0178, 0, 0), black),
            ),
            _moving(
                f"eyelid{side}",
                eye,
                (0, 1, 0),
                _egg((0.0208, 0.0208, 0.018), (-0.0025, 0, 0.0065), lid, 'euler="0 -0.4 0"'),
            ),
            _moving(
                f"brow{side}",
                (0.058, 0.05 * side, 0.044),
                (-side, 0, 0),
                _rod(0.004, (0, 0, 0), (0.016, -0.034 * side, 0.004), hair),
            ),
            _moving(
                f"mouth_corners{side}",
                (0.073, 0.004 * side, -0.044),
                (side, 0, 0),
                _rod(0.0038, (0, -0.003 * side, 0), (-0.007, 0.025 * side, 0), lip),
            ),
        ]
    body = [
        _geom("cylinder", (0.028, 0.04), (-0.01, 0, -0.1), lid, f'group="{BODY_GROUP}"'),
        _egg((0.07, 0.14, 0.11), (-0.01, 0, -0.23), (0.8, 0.25, 0.12), f'group="{BODY_GROUP}"'),
    ]
    return Head(
        _moving("head_turn", (0, 0, 0), (0, 0, 1), *head) + "".join(body),
        _linkage(),
        lens=(0.07, 0, 0.11),
        mark_spots=((0.0, 0.033), (0.036, -0.02), (0.042, -0.016), (0.004, 0.06)),
        face_area_m2=0.02,
    )


def _boxy() -> Head:
    """A wide, dark blue tin head with yellow lamps for eyes, shutters and a sliding chin."""
    tin, dark, lamp = (0.16, 0.27, 0.5), (0.03, 0.04, 0.07), (1.0, 0.85, 0.2)
    steel, mint = (0.75, 0.78, 0.82), (0.4, 0.95, 0.8)
    head = [
        _geom("box", (0.06, 0.105, 0.06), (0, 0, 0.012), tin),
        _geom("box", (0.045, 0.05, 0.02), (0.01, 0, -0.058), dark),
        _rod(0.003, (0, 0.06, 0.07), (0, 0.075, 0.11), steel),
        _geom("sphere", (0.009,), (0, 0.075, 0.11), (0.9, 0.2, 0.5)),
        _moving(
            "jaw",
            (0.012, 0, -0.06),
            (0, 0, -1),
            _geom("box", (0.05, 0.058, 0.011), (0, 0, 0), (0.3, 0.42, 0.62)),
            _geom("box", (0.002, 0.04, 0.003), (0.05, 0, 0.009), steel),
            kind="slide",
        ),
    ]
    for side in (1, -1):
        eye = (0.06, 0.05 * side, 0.018)
        head += [
            _geom("cylinder", (0.024, 0.008), (0, 0.112 * side, 0.01), steel, 'zaxis="0 1 0"'),
            _geom("box", (0.001, 0.03, 0.017), eye, dark),
            _moving(
                f"gaze{side}",
                eye,
                (0, 1, 0),
                _egg((0.003, 0.012, 0.014), (0.001, 0, 0), lamp),
                kind="slide",
            ),
            _moving(
                f"eyelid{side}",
                (0.065, 0.05 * side, 0.044),
                (0, 0, -1),
                _geom("box", (0.001, 0.031, 0.011), (0, 0, 0), (0.2, 0.33, 0.58)),
                kind="slide",
            ),
            _moving(
                f"brow{side}",
                (0.069, 0.05 * side, 0.055),
                (-side, 0, 0),
                _geom("box", (0.002, 0.024, 0.0035), (0, 0, 0), steel),
            ),
            _moving(
                f"mouth_corners{side}",
                (0.062, 0.016 * side, -0.03),
                (side, 0, 0),
                _rod(0.003, (0, -0.015 * side, 0), (0, 0.028 * side, 0), mint),
            ),
        ]
    body = [
        _geom("cylinder", (0.018, 0.05), (-0.01, 0, -0.1), steel, f'group="{BODY_GROUP}"'),
        _geom(
            "box", (0.05, 0.09, 0.1), (-0.01, 0, -0.24), (0.3, 0.3, 0.33), f'group="{BODY_GROUP}"'
        ),
    ]
    return Head(
        _moving("head_turn", (0, 0, 0), (0, 0, 1), *head) + "".join(body),
        _linkage(gaze=0.032, eyelid=0.017, jaw=0.065),
        lens=(0.06, 0, 0.085),
        mark_spots=((0.0, 0.045), (0.0, 0.005), (0.07, -0.022), (0.066, -0.018)),
        face_area_m2=0.028,
    )


HEADS = {"zeno": _zeno(), "boxy": _boxy()}
