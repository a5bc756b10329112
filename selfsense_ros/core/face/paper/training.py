"""Trains the GAN with the paper's optimiser and batch size, on a GPU if there is one."""

import hashlib
import pickle
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import softplus

from selfsense_ros.core.arrays import Array
from selfsense_ros.core.errors import SelfsenseError
from selfsense_ros.core.face.paper.cgan import NOISE, Discriminator, Generator, Shape, to_tensor
from selfsense_ros.core.face.paper.face_store import FaceStore
from selfsense_ros.core.progress import Progress

BATCH = 64
LEARNING_RATE, MOMENTA = 2e-4, (0.5, 0.999)
SAVE_EVERY_S = 120.0


class Training:
    """Each batch depends only on the seed and its number, so a resumed run ends the same."""

    def __init__(self, store: FaceStore, picks: Array, shape: Shape, seed: int) -> None:
        self._store, self._picks, self._seed = store, picks, seed
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            self._generator, self._critic = Generator(shape), Discriminator(shape)
        for network in (self._generator, self._critic):
            network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimisers = [
            torch.optim.Adam(network.parameters(), LEARNING_RATE, MOMENTA)
            for network in (self._generator, self._critic)
        ]
        self._parts: list[Any] = [self._generator, self._critic, *self._optimisers]
        self._done = 0
        what = f"{shape} {seed}".encode() + np.array(store.poses).tobytes()
        self._fingerprint = hashlib.sha256(what).hexdigest()

    def run(self, steps: int, checkpoint: Path | None, progress: Progress) -> Generator:
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        saved_s = -SAVE_EVERY_S
        while self._done < steps:
            progress("Training the GAN", self._done / steps)
            self._step(np.random.default_rng([self._seed, self._done]))
            self._done += 1
            if checkpoint and (self._done == steps or time.monotonic() - saved_s > SAVE_EVERY_S):
                self._save(checkpoint)
                saved_s = time.monotonic()
        return self._generator.cpu().eval()

    def _step(self, rng: np.random.Generator) -> None:
        faces, poses = self._store.batch(rng.choice(self._picks, BATCH))
        real = to_tensor(faces).to(self._device)
        pose = torch.from_numpy(poses).to(self._device)
        noise = torch.from_numpy(rng.standard_normal((BATCH, NOISE), np.float32))
        fake = self._generator(noise.to(self._device), pose)
        for_generator, for_critic = self._optimisers

        for_critic.zero_grad()
        doubts = softplus(-self._critic(real, pose)) + softplus(self._critic(fake.detach(), pose))
        doubts.mean().backward()
        for_critic.step()

        for_generator.zero_grad()
        softplus(-self._critic(fake, pose)).mean().backward(inputs=[*self._generator.parameters()])
        for_generator.step()

    def _save(self, checkpoint: Path) -> None:
        unfinished = checkpoint.with_name(f".{checkpoint.name}.part")
        states = [part.state_dict() for part in self._parts]
        with unfinished.open("wb") as file:
            torch.save([self._fingerprint, self._done, states], file)
        unfinished.replace(checkpoint)

    def _resume(self, checkpoint: Path) -> None:
        try:
            fingerprint, self._done, states = torch.load(checkpoint, "cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, ValueError, LookupError):
            fingerprint = None
        if fingerprint != self._fingerprint:
            raise SelfsenseError(
                f"{checkpoint} is not from these recordings and settings; name another checkpoint."
            )
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
