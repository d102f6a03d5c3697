"""Spoken-digit recognisers: with CTC, and baselines that need a target at every frame."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np

from rnnlab import Array, Bidirectional, Classification, Features, Masked, Model, Recurrent
from rnnlab.data.speech import FRAMES_PER_STEP, Recordings, Utterances, utterances
from rnnlab.perception import CTC, Recogniser
from studies import Functions
from studies.perception.feedforward_baselines import SlidingWindow

K, D = 11, 13 * FRAMES_PER_STEP


def build_model(body: str = "two directions", targets: str = "ctc", *, using: Functions) -> Model:
    """Return a model for the `targets` "ctc", "even" or "true".

    `body` is "two directions", "one direction" or "window". Their parameter counts are similar.
    """
    layer = {
        "two directions": Bidirectional(Recurrent("gru", 48)),
        "one direction": Recurrent("gru", 74),
        "window": SlidingWindow(72, step_count=9),
    }[body]
    if targets == "ctc":
        return Recogniser(Features(D), layer, CTC(K), using)
    return Model(Features(D), layer, Classification(K), using)


def sample_batch(
    rng: np.random.Generator,
    recordings: Recordings,
    targets: str = "ctc",
    B: int = 32,
    *,
    using: Functions,
) -> tuple[Masked, Array | Masked]:
    """Return B random utterances from `recordings`, with the `targets` "ctc", "even" or "true"."""
    batch = utterances(rng, recordings, B, using.pad)
    return batch.xs, batch.labels if targets == "ctc" else build_frame_targets(
        batch, targets == "even"
    )


def build_frame_targets(batch: Utterances, is_uniform: bool) -> Array:
    """Return a class for each step: by the true word boundaries, or equal spans if `is_uniform`.

    The last step of every word but the final one is a blank, which marks the boundary.
    """
    word_indices = batch.word
    if is_uniform:
        word_counts, lengths = batch.labels.mask.sum(axis=0), batch.xs.mask.sum(axis=0)
        word_indices = np.arange(len(batch.word))[:, None] * word_counts // lengths * batch.xs.mask
    classes = np.take_along_axis(batch.labels.values, word_indices, axis=0)
    classes[:-1][word_indices[1:] > word_indices[:-1]] = 0
    return classes * batch.xs.mask


def decode_delimited(logits: Array, insertion_penalty: float, *, using: Functions) -> Array:
    """Return the labels of the Viterbi path through `logits` (T, K) with blanks between words.

    Each word that follows a blank costs `insertion_penalty` nats.
    """
    costs = np.where(np.eye(logits.shape[1]), 0, np.inf)  # costs[next class, previous class]
    costs[0, 1:], costs[1:, 0] = 0, insertion_penalty
    scores, backpointers = logits[0], []
    for step_logits in logits[1:]:
        candidates = scores - costs
        backpointers.append(candidates.argmax(axis=1))
        scores = candidates.max(axis=1) + step_logits
    path = [scores.argmax()]
    for previous_classes in reversed(backpointers):
        path.append(previous_classes[path[-1]])
    return np.array(collapse_path(path[::-1], using=using), int)


def collapse_path(path: Sequence[int] | Array, *, using: Functions) -> tuple[int, ...]:
    """Return the labels that the CTC alignment `path` stands for."""
    return tuple(using.ctc_best_path(np.eye(max(path) + 1)[list(path)]).tolist())


def enumerate_transcripts(probs: Array, *, using: Functions) -> dict[tuple[int, ...], float]:
    """Return each transcript's probability, by summing over all paths through `probs` (T, K)."""
    totals: dict[tuple[int, ...], float] = defaultdict(float)
    for path in product(range(probs.shape[1]), repeat=len(probs)):
        totals[collapse_path(path, using=using)] += float(probs[range(len(probs)), path].prod())
    return dict(totals)
