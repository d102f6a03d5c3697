"""Scenes composed of real digits, with captions and questions that are made by rule.

A scene is 16 × 16 pixels. Each quarter is empty or holds one digit, and no digit occurs twice.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rnnlab.data.digits import SIDE, Digits
from rnnlab.model.masks import Masked
from rnnlab.types import Array

NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
PLACES = ("top left", "top right", "bottom left", "bottom right")
EMPTY = -1

# Token 0 ends a sentence, pads a short one, and is what a captioner reads first.
CAPTION_WORDS = (".", *NAMES, "top", "bottom", "left", "right", "and")
_QUESTION_ONLY_WORDS = "what is at where the there a how many digits larger than"
QUESTION_WORDS = (*CAPTION_WORDS, *_QUESTION_ONLY_WORDS.split())
ANSWERS = (*NAMES, *PLACES, "nothing", "yes", "no")
KINDS = ("what", "where", "is there", "how many", "larger")


class Scenes(NamedTuple):
    """Images, with the digits that they show."""

    images: Array  # (B, 16, 16)
    contents: Array  # (B, 4): the digit at each of the PLACES, or EMPTY


class Questions(NamedTuple):
    """Images, with one question and its answer for each."""

    images: Array  # (B, 16, 16)
    tokens: Array  # (T, B), in QUESTION_WORDS, padded with 0
    answers: Array  # (B,), in ANSWERS
    kinds: Array  # (B,), in KINDS


def scenes(
    rng: "np.random.Generator", digits: Digits, B: int, counts: tuple[int, ...] = (1, 2, 3)
) -> Scenes:
    """Sample B scenes, each with as many digits as one of `counts`."""
    is_filled = rng.random((B, 4)).argsort(axis=1) < rng.choice(counts, (B, 1))
    classes = rng.random((B, 10)).argsort(axis=1)[:, :4]
    sizes = np.bincount(digits.labels)
    ranks = (np.cumsum(sizes) - sizes)[classes] + rng.integers(sizes[classes])
    quarters = digits.images[np.argsort(digits.labels, kind="stable")[ranks]]
    quarters[~is_filled] = 0
    images = quarters.reshape(B, 2, 2, SIDE, SIDE).swapaxes(2, 3).reshape(B, 2 * SIDE, 2 * SIDE)
    return Scenes(images, np.where(is_filled, classes, EMPTY))


def captions(contents: Array) -> Masked:
    """Return tokens (T, B), in reading order: "seven top left and two bottom right ."."""
    tokens = encode([_format_caption(*row) for row in np.asarray(contents).tolist()])
    return Masked(tokens, np.less_equal.outer(np.arange(len(tokens)), (tokens > 0).sum(axis=0)))


def questions(rng: "np.random.Generator", digits: Digits, B: int) -> Questions:
    """Sample one question, of a random kind, about each of B scenes of two to four digits."""
    images, contents = scenes(rng, digits, B, (2, 3, 4))
    kinds = rng.integers(len(KINDS), size=B)
    shuffled, named = rng.random((B, 4)).argsort(), rng.integers(10, size=B)
    draws = zip(*(array.tolist() for array in (kinds, contents, shuffled, named)))
    texts, answers = zip(*(_create_question(KINDS[kind], *rest) for kind, *rest in draws))
    return Questions(images, encode(texts), np.array([ANSWERS.index(a) for a in answers]), kinds)


def encode(sentences: Sequence[str]) -> Array:
    """Return the tokens (T, B) of captions or questions."""
    rows = [_encode_sentence(sentence) for sentence in sentences]
    T = max(map(len, rows))
    return np.array([row + (0,) * (T - len(row)) for row in rows]).T


def decode(tokens: Array) -> list[str]:
    """Return the sentences in `tokens` (T, B), each up to its first full stop."""
    rows = ([*row, 0] for row in tokens.T.tolist())
    return [" ".join(QUESTION_WORDS[token] for token in row[: row.index(0)]) for row in rows]


@lru_cache(maxsize=10_000)
def _format_caption(*content: int) -> str:
    return " and ".join(f"{NAMES[k]} {at}" for k, at in zip(content, PLACES) if k != EMPTY) + " ."


@lru_cache(maxsize=10_000)
def _encode_sentence(sentence: str) -> tuple[int, ...]:
    return tuple(map(QUESTION_WORDS.index, sentence.split()))


def _create_question(
    kind: str, content: list[int], shuffled: list[int], digit: int
) -> tuple[str, str]:
    filled = [index for index in shuffled if content[index] != EMPTY]
    first, second = filled[:2]
    shown = "nothing" if content[shuffled[0]] == EMPTY else NAMES[content[shuffled[0]]]
    is_larger = content[first] > content[second]
    return {
        "what": (f"what is at {PLACES[shuffled[0]]}", shown),
        "where": (f"where is the {NAMES[content[first]]}", PLACES[first]),
        "is there": (f"is there a {NAMES[digit]}", "yes" if digit in content else "no"),
        "how many": ("how many digits", NAMES[len(filled)]),
        "larger": (
            f"is {PLACES[first]} larger than {PLACES[second]}",
            "yes" if is_larger else "no",
        ),
    }[kind]
