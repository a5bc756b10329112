"""Where the body should be, from the pose alone.

The body is a set of coloured ellipses, and a small network moves them. Their paths are smooth
in the pose where pixels switch on and off, so this carries over to new poses far better than a
network that paints pixels.
"""

import torch
from torch import Tensor, nn

PARTS = 24
HIDDEN = 96
SHARPNESS = 4.0
MAX_LOG_RATIO = 2.0
MIN_RADIUS = 0.015
PART_RADIUS = 0.04
"""At the start of learning, in half widths of the picture, as all lengths here."""


class BodyMap(nn.Module):
    centre: Tensor
    scale: Tensor
    colours: Tensor

    def __init__(self, joints: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(joints))
        self.register_buffer("scale", torch.ones(joints))
        self.register_buffer("colours", torch.zeros(PARTS, 3))
        self.straight = nn.Linear(joints, PARTS * 5)
        self.bent = nn.Sequential(
            nn.Linear(joints, HIDDEN),
            nn.SiLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.SiLU(),
            nn.Linear(HIDDEN, PARTS * 5, bias=False),
        )

    def forward(self, poses: Tensor) -> Tensor:
        """(n, PARTS, 5): each ellipse's x and y, its size and two numbers for its shape."""
        standard = (poses - self.centre) * self.scale
        return (self.straight(standard) + self.bent(standard)).view(-1, PARTS, 5)


def pixel_places(size: tuple[int, int], aspect: float) -> Tensor:
    """(pixels, 2): centres of a raster over a picture whose height is `aspect` of its width."""
    x, y = ((torch.arange(side) + 0.5) * 2 / side - 1 for side in size)
    return torch.cartesian_prod(y * aspect, x).flip(1)


def monomials(places: Tensor) -> Tensor:
    x, y = places.unbind(1)
    return torch.stack([x * x, x * y, y * y, x, y, torch.ones_like(x)])


def squared_distances(parts: Tensor, basis: Tensor) -> Tensor:
    """(n, PARTS, pixels), 1 on an ellipse's edge. `basis` holds the pixels' `monomials`."""
    x, y, size, stretch, skew = parts.unbind(2)
    # The exponential of a symmetric matrix: any ellipse, with no angle to wrap round.
    reach = torch.sqrt(stretch * stretch + skew * skew + 1e-6)
    ratio = MAX_LOG_RATIO * torch.tanh(reach * 6 / MAX_LOG_RATIO)
    radius = MIN_RADIUS + PART_RADIUS * torch.exp(3 * size.clamp(max=1))
    even, odd = torch.cosh(ratio) / radius**2, torch.sinh(ratio) / (reach * radius**2)
    xx, xy, yy = even + odd * stretch, 2 * odd * skew, even - odd * stretch
    dx, dy = -2 * xx * x - xy * y, -2 * yy * y - xy * x
    return torch.stack([xx, xy, yy, dx, dy, -(dx * x + dy * y) / 2], dim=2) @ basis


def claims(squared: Tensor) -> Tensor:
    """Each part's claim on each pixel: 1 on its edge, falling slowly enough to pull from afar."""
    return (1.25 / (squared + 0.25)).square()


def log_odds(part_claims: Tensor) -> Tensor:
    """(n, pixels): that the body covers a pixel."""
    return SHARPNESS * part_claims.sum(dim=1).log()
