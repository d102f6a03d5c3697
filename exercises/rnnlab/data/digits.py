"""1,797 real handwritten digits of 8 × 8 pixels.

They are the test set of Alpaydin and Kaynak's Optical Recognition of Handwritten Digits (UCI
Machine Learning Repository, 1998, CC BY 4.0), by 13 writers. digits.csv.gz is an unchanged copy of
sklearn/datasets/data/digits.csv.gz in scikit-learn 1.7.2. A row holds 64 counts of inked dots, from
0 to 16, and then the label.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from rnnlab.types import Array

SIDE = 8
# The file names no writers, but its labels run 14 times through nearly the same order, as filled-in
# forms would. These rows begin the tenth run and the twelfth.
_SPLIT_INDICES = (1157, 1415)


class Digits(NamedTuple):
    """Images of digits, with their labels."""

    images: Array  # (N, 8, 8), float32, from 0 (paper) to 1 (ink)
    labels: Array  # (N,)


class HandwrittenDigits(NamedTuple):
    """The three splits of the dataset."""

    train: Digits
    validation: Digits
    test: Digits


def handwritten_digits() -> HandwrittenDigits:
    """Load 1,157, 258 and 382 digits, split between forms and not at random."""
    table = np.loadtxt(Path(__file__).with_name("digits.csv.gz"), delimiter=",", dtype=int)
    images = (table[:, :-1].reshape(-1, SIDE, SIDE) / 16).astype(np.float32)
    return HandwrittenDigits(
        *map(Digits, np.split(images, _SPLIT_INDICES), np.split(table[:, -1], _SPLIT_INDICES))
    )
