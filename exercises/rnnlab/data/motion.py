"""A minute of real human motion, in which we hide one limb at a time.

motion.csv.gz was made from trials 01_01 and 01_03 of the CMU Graphics Lab Motion Capture Database,
in Bruce Hahne's BVH conversion, as Debian's assimp-testmodels 5.2.5 carries them. Neither CMU nor
Hahne restricts their use. CMU asks for this credit: "The data used in this project was obtained
from mocap.cs.cmu.edu. The database was created with funding from NSF EIA-0196217."

The first frame was dropped and every fourth of the rest kept, which leaves 30 a second. A row
holds the trial (0 or 1) and the positions of the joints Neck1, Head, LeftForeArm, LeftHand,
RightForeArm, RightHand, LeftLeg, LeftFoot, RightLeg and RightFoot, found by forward kinematics.
Each is measured from Hips, along the horizontal direction from RightUpLeg to LeftUpLeg, upwards,
and forwards, in whole millimetres, taking the files' unit to be 25.4 / 0.45 mm.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from rnnlab.types import Array

PARTS = ("spine", "left arm", "right arm", "left leg", "right leg")
KINDS = ("spine", "arm", "arm", "leg", "leg")
EDGES = ((0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (3, 4))
UNIT = 20.0  # centimetres
STEPS, SEEN = 16, 8  # the steps of a window, and how many of them show the whole body
_SPLIT_FRACTIONS = {"train": (0.0, 0.6), "validation": (0.6, 0.8), "test": (0.8, 1.0)}


@cache
def poses(part: str) -> Array:
    """Return every window of a split, (STEPS + 1, B, 5, 6), at 10 steps a second and in UNITs.

    Each trial is cut in time, 60/20/20, and no window crosses a cut. A part of the body is the
    positions of two joints. Right limbs are mirrored, so that they look like left ones.
    """
    table = np.loadtxt(Path(__file__).with_name("motion.csv.gz"), delimiter=",", dtype=np.float32)
    body = table[:, 1:].reshape(-1, len(PARTS), 6) / (10 * UNIT)
    body[:, 2::2, ::3] *= -1
    trial_windows = []
    for trial in (body[table[:, 0] == 0], body[table[:, 0] == 1]):
        start, stop = (int(fraction * len(trial)) for fraction in _SPLIT_FRACTIONS[part])
        trial_windows.append(
            trial[3 * np.arange(STEPS + 1)[:, None] + np.arange(start, stop - 3 * STEPS)]
        )
    windows = np.concatenate(trial_windows, axis=1)
    windows.flags.writeable = False
    return windows


def hide(windows: Array, limbs: Array) -> tuple[Array, Array]:
    """Hide the limb limbs[b] of window b after SEEN steps.

    Returns xs (STEPS, B, 5, 13): each part's position when last seen, its latest change (0 if
    hidden), and 1 if it is hidden; and ys (STEPS, B, 5, 6), from there to its true next position.
    """
    late = np.arange(STEPS)[:, None, None, None] >= SEEN
    hidden = late & np.equal.outer(limbs, np.arange(len(PARTS)))[..., None]
    known = np.where(hidden, windows[SEEN - 1], windows[:-1])
    change = np.diff(known, axis=0, prepend=known[:1])
    return np.concatenate([known, change, hidden], axis=-1), windows[1:] - known


def held_out(part: str, every: int = 4) -> tuple[Array, Array]:
    """Return windows of `part` with stride `every`, each four times: once per hidden limb."""
    windows = poses(part)[:, ::every]
    return hide(windows.repeat(4, axis=1), np.tile([1, 2, 3, 4], windows.shape[1]))


def by_node(array: Array) -> Array:
    """Reshape (T, B, N, D) to (T, B * N, D), which `rnnlab.Structural` takes."""
    return array.reshape(len(array), -1, array.shape[3])


def batches(
    rng: "np.random.Generator", B: int, noise: float = 0.0
) -> Iterator[tuple[Array, Array]]:
    """Yield training batches endlessly, as `hide` makes them.

    `noise` is the standard deviation of a random offset to each coordinate, which lasts the whole
    window and so leaves the targets unchanged.
    """
    windows = poses("train")
    while True:
        offsets = noise * rng.standard_normal((B, *windows.shape[2:]), np.float32)
        selected = windows[:, rng.integers(0, windows.shape[1], B)]
        yield hide(selected + offsets, rng.integers(1, len(PARTS), B))


def errors(xs: Array, ys: Array, predictions: Array) -> dict[str, float]:
    """Return a joint's RMS error in centimetres after SEEN steps, hidden and in view."""
    squares = 3 * ((predictions.reshape(ys.shape) - ys)[SEEN:] ** 2).mean(axis=-1)
    hidden = xs[SEEN:, ..., -1] > 0
    selected = {"hidden": squares[hidden], "in view": squares[~hidden]}
    return {name: UNIT * float(np.sqrt(values.mean())) for name, values in selected.items()}
