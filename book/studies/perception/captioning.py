"""Image captioning: the model, two nearest-neighbour baselines, and the metrics of a caption."""

import re
from collections.abc import Iterable

import numpy as np

from rnnlab import Array, Embedding, Masked
from rnnlab.data import scenes
from rnnlab.data.digits import SIDE, Digits
from rnnlab.perception import Captioner, Patches
from studies import Functions, Metrics

_POSITION_PATTERN = "|".join(scenes.PLACES)
_PHRASE_PATTERN = f"(?:{'|'.join(scenes.NAMES)}) (?:{_POSITION_PATTERN})"


def build_model(
    at_start: bool = True, at_steps: bool = True, F: int = 24, H: int = 64, *, using: Functions
) -> Captioner:
    """Return a captioner with F filters and H units.

    The image sets the initial state if `at_start`, and is part of every input if `at_steps`.
    """
    embedding = Embedding(len(scenes.CAPTION_WORDS), 16)
    return Captioner(Patches(2 * SIDE, SIDE, SIDE, F), embedding, H, using, at_start, at_steps)


def sample_batch(rng: np.random.Generator, digits: Digits, B: int = 64) -> tuple[Array, Masked]:
    """Return B random scenes of `digits`, and their captions."""
    images, contents = scenes.scenes(rng, digits, B)
    return images, scenes.captions(contents)


def find_nearest_labels(queries: Array, batches: Iterable[tuple[Array, Array]]) -> Array:
    """Return the label of the nearest image to each of `queries`, in `batches` (images, labels)."""
    vectors, nearest_labels, min_distances = queries.reshape(len(queries), -1), [], []
    for images, labels in batches:
        candidates = images.reshape(len(images), -1)
        # Squared distances, less a term that is constant for each query.
        distances = np.sum(candidates**2, axis=1) - 2 * vectors @ candidates.T
        nearest_labels.append(labels[distances.argmin(axis=1)])
        min_distances.append(distances.min(axis=1))
    return np.array(nearest_labels)[np.argmin(min_distances, axis=0), np.arange(len(vectors))]


def classify_quadrants(images: Array, digits: Digits) -> Array:
    """Return the contents (B, 4) of `images`: each non-empty quadrant's nearest label in `digits`.

    This baseline relies on knowing how the scenes are composed.
    """
    quadrants = images.reshape(-1, 2, SIDE, 2, SIDE).swapaxes(2, 3).reshape(-1, SIDE**2)
    labels = find_nearest_labels(quadrants, [digits])
    return np.where(quadrants.any(axis=1), labels, scenes.EMPTY).reshape(-1, 4)


def compute_metrics(captions: list[str], contents: Array) -> Metrics:
    """Return these fractions for the `captions` of scenes with `contents`.

    exact, by_size  captions that are correct, overall and by the number of digits
    places          captions that name the correct positions
    formed          captions that are grammatical
    phrases         true phrases that occur in their scene's caption
    """
    targets = scenes.decode(scenes.captions(contents).values)
    is_correct, sizes = np.equal(captions, targets), np.sum(contents != scenes.EMPTY, axis=1)
    pairs, grammar = list(zip(captions, targets)), f"{_PHRASE_PATTERN}( and {_PHRASE_PATTERN})*"
    find_positions = re.compile(_POSITION_PATTERN).findall
    return {
        "exact": is_correct.mean(),
        "by_size": [is_correct[sizes == size].mean() for size in np.unique(sizes)],
        "places": np.mean([find_positions(text) == find_positions(true) for text, true in pairs]),
        "formed": np.mean([bool(re.fullmatch(grammar, text)) for text in captions]),
        "phrases": np.mean([part in text for text, true in pairs for part in true.split(" and ")]),
    }
