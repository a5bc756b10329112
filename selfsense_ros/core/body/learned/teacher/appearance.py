"""Carries what is known of some patches to all that look alike."""

import numpy as np

from selfsense_ros.core.arrays import Array

COMPONENTS = 64
UNLIKE, ALIKE = 0.45, 0.7
"""Cosines between which a match goes from counting for nothing to counting in full."""
ABSTENTIONS = 0.04
"""This share of the frames is taken to vote against everything."""
SHRINKAGE = 10.0
"""In units of the tenth largest variance."""


def whitened(features: Array) -> Array:
    """The patches' principal components, at unit length: what all of them share is left out."""
    centred = features - features.mean(axis=(0, 1, 2))
    flat = centred.reshape(-1, features.shape[-1])
    reduced = centred @ np.linalg.eigh(flat.T @ flat)[1][:, -COMPONENTS:]
    return reduced / np.linalg.norm(reduced, axis=-1, keepdims=True).clip(1e-6)


class Matches:
    """Each patch's most alike patch in every key frame."""

    def __init__(self, features: Array) -> None:
        count, self._shape = len(features), features.shape[:3]
        patches = features.reshape(count, -1, features.shape[-1])
        best, cosines = [], []
        for own in patches:
            alike = (own @ patches.reshape(-1, own.shape[1]).T).reshape(len(own), count, -1)
            best.append(alike.argmax(axis=2))
            cosines.append(np.take_along_axis(alike, best[-1][..., None], 2)[..., 0])
        self._best = np.array(best) + np.arange(count) * patches.shape[1]
        self._weights = np.clip((np.array(cosines) - UNLIKE) / (ALIKE - UNLIKE), 0, 1)

    def rate(self, votes: Array) -> Array:
        """The share of a patch's matches that vote for, from `votes` between -1 and 1.

        Each frame counts once. So a thing that is carried in some frames and stands in others
        gets a low rate in all of them, and so does one that few frames show.
        """
        cast = self._weights * votes.take(self._best)
        total = np.abs(cast).sum(axis=2) + ABSTENTIONS * len(votes)
        return (cast.clip(0).sum(axis=2) / total).reshape(self._shape)

    def verdict(self, votes: Array) -> Array:
        """From -1 to 1: what those few frames that have `votes` say of a patch's matches."""
        cast = self._weights * votes.take(self._best)
        return (cast.sum(axis=2) / np.abs(cast).sum(axis=2).clip(1)).reshape(self._shape)


def likeness(features: Array, body: Array, weights: Array) -> Array:
    """How much each patch looks like the body: about 1 on it, and 0 on the rest.

    It is a linear discriminant, shrunk so far that it can't learn single things by heart. So a
    base that is labelled as room still scores with the arm that it resembles.
    """
    patches, shares = features.reshape(-1, features.shape[-1]), body.ravel()
    weights = weights.ravel() / weights.sum()
    centred = patches - weights @ patches
    covariance = (centred * weights[:, None]).T @ centred
    ridge = SHRINKAGE * np.linalg.eigvalsh(covariance)[-10] * np.eye(len(covariance))
    scores = centred @ np.linalg.solve(covariance + ridge, weights * shares @ centred).astype("f4")
    room, own = np.median(scores[shares < 0.1]), np.median(scores[shares >= 0.8 * shares.max()])
    return ((scores - room) / max(own - room, 1e-9)).reshape(body.shape)
