"""The conditional GAN of Equation 1 and Figure 3: four layers on each side."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from selfsense_ros.core.arrays import Array

NOISE = 16
LEAK = 0.2


@dataclass(frozen=True)
class Shape:
    width: int
    height: int
    channels: int
    """Of the outermost hidden layer; each layer further in has twice as many."""
    motors: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def innermost(self) -> tuple[int, int]:
        return self.height // 8, self.width // 8


def _hidden(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    nn.init.normal_(layer.weight, std=0.01)
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.LeakyReLU(LEAK))


class Generator(nn.Module):
    """y' = G(z, s), from -1 to 1."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        wide = shape.channels
        self.layers = nn.Sequential(
            _hidden(nn.ConvTranspose2d(1 + NOISE + shape.motors, 4 * wide, shape.innermost)),
            _hidden(nn.ConvTranspose2d(4 * wide, 2 * wide, 4, 2, 1)),
            _hidden(nn.ConvTranspose2d(2 * wide, wide, 4, 2, 1)),
            nn.ConvTranspose2d(wide, 3, 4, 2, 1),
            nn.Tanh(),
        )
        nn.init.normal_(self.layers[-2].get_parameter("weight"), std=0.02)

    def forward(self, noise: Tensor, poses: Tensor) -> Tensor:
        # The constant carries the mean face. The scales let it outweigh the pose before
        # training, and the pose the noise.
        code = torch.cat([torch.ones_like(poses[:, :1]), 0.02 * noise, 0.3 * poses], dim=1)
        return self.layers(code[..., None, None])


class Discriminator(nn.Module):
    """The logit of D(y | s). The last layer has one output to itself and one for each motor."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        wide = shape.channels
        self.layers = nn.Sequential(
            nn.Conv2d(3, wide, 4, 2, 1),
            nn.LeakyReLU(LEAK),
            _hidden(nn.Conv2d(wide, 2 * wide, 4, 2, 1)),
            _hidden(nn.Conv2d(2 * wide, 4 * wide, 4, 2, 1)),
            nn.Conv2d(4 * wide, 1 + shape.motors, shape.innermost),
        )

    def forward(self, faces: Tensor, poses: Tensor) -> Tensor:
        outputs = self.layers(faces).flatten(1)
        return outputs[:, 0] + (outputs[:, 1:] * poses).sum(dim=1)


def to_tensor(faces: Array) -> Tensor:
    """The paper's normalisation: a mean and a standard deviation of 0.5."""
    return torch.from_numpy(faces).permute(0, 3, 1, 2) / 127.5 - 1


def imagine(generator: Generator, poses: Array, rng: torch.Generator) -> Array:
    with torch.no_grad():
        noise = torch.randn(len(poses), NOISE, generator=rng)
        faces = generator(noise, torch.from_numpy(poses).float())
    return ((faces + 1) * 127.5).round().byte().permute(0, 2, 3, 1).contiguous().numpy()
