"""How much one frame's view of a region says that it came by itself."""

import math
from dataclasses import dataclass

from selfsense_ros.core.body.learned.inference.measures import Measures

TOUCH_PX = 3
NOTABLE_AREA, SOLID_AREA = 24, 18
PARTED_S = 0.15
GHOST_EDGES, SOFT_LEVELS = 1.8, 20
PIECE = 0.5
"""A region below this share of what it lately was has been parted from the rest."""


@dataclass(slots=True)
class Region:
    odds: float = 0.0
    """The log-odds that it came by itself."""
    extent: float = 0.0
    """Its largest area of late, or that of what it was parted from."""
    still_s: float = 0.0
    loose_s: float = 0.0
    """How long it has been still while the robot moved."""
    together: bool | None = None
    """Whether it moved with the body, when they were last compared."""
    agreement: float = 0.0
    """From -1 to 1: how those comparisons have lately gone."""
    parted_s: float = 0.0
    """How long it has moved without touching the body."""
    carried: bool = False
    uncovered: bool = False
    """It was born where the body had been hiding the scene."""
    aloof: bool = False
    """It has never been near the body."""
    outlived: bool = False
    """It has stood still while a larger visitor went out of the picture."""


def activity(now: Measures) -> float:
    """From 0 for a region at rest to 1 for one that plainly moves."""
    return min(max(now.moving / 2, (now.changed - 2) / (4 + now.area / 10), 0), 1)


def grip(region: Region) -> float:
    """From 0 to 1: it has always touched the body, and mostly moved with it."""
    return max(region.agreement, 0) * (region.parted_s < PARTED_S)


def evidence(region: Region, now: Measures, robot_moves: bool) -> float:
    """Log-odds a second. The weights for motion were fitted on the benchmark's tuning set."""
    outline, samples = max(now.outline, 1), max(now.samples, 1)
    like_scene, like_body = now.like_scene / samples, now.like_body / samples
    unshaded = 1 - now.by_shadow / outline
    notable = region.aloof * min(now.area / NOTABLE_AREA, 1) ** 2 * unshaded
    entered = now.gap > TOUCH_PX or region.parted_s > 0 or not robot_moves
    roaming = region.parted_s > 2 * PARTED_S and now.gap > TOUCH_PX
    moving = (
        -17
        + 15 * math.log1p(now.moving)
        + 32 * min(4 * now.moving / now.area, 1)
        + 18 * now.solid / now.area
        + 11 * unshaded
        + 6 * min(now.edges_now / outline / 60, 1)
        + 7 * now.far / now.area
        + 8 * notable
        + {True: -5, None: 0, False: 41}[region.together]
        + (-20 if region.carried and not roaming else 23 * min(now.at_border / 8, 1) * entered)
        - 200 * grip(region)
        - 16 * robot_moves
        - 55 * (now.edges_before + 20) / (now.edges_before + now.edges_now + 40)
        - (45 if roaming else 75) * like_scene
        - 12 * like_body
    )
    # A piece of the scene that shifts where the robot has not been moves by itself, however slowly.
    resting = (
        10 * notable * like_scene
        - (1.8 if region.aloof else 4)
        - 15 * (now.gap <= TOUCH_PX)
        - 8 * like_body
    )
    return resting + activity(now) * (moving - resting)


def is_solid(region: Region, now: Measures) -> bool:
    """As against the crumbs and shadows that a visitor leaves."""
    area = now.area + now.hidden
    sharp = now.edges_now > GHOST_EDGES * now.edges_before and now.solid > SOLID_AREA / 2
    soft = now.edges_now < SOFT_LEVELS * now.outline and now.solid < now.area / 8
    whole = not (soft or is_piece(region, now))
    return area > SOLID_AREA and (sharp or whole)


def is_piece(region: Region, now: Measures) -> bool:
    """Unless the rest was seen to leave, it may only be hidden, or pass for a shadow."""
    share = PIECE if region.outlived and not now.at_border else PIECE / 4
    return now.area + now.hidden < share * region.extent


def is_ghost(now: Measures, doubt: float = 1) -> bool:
    """A thing that left has its edges in the scene; one that came has them in the frame."""
    return now.edges_before > doubt * GHOST_EDGES * now.edges_now + now.area / 20
