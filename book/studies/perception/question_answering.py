"""Visual question answering: models with three kinds of fusion, and a question-only baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from types import SimpleNamespace

import numpy as np

from rnnlab import Array, Embedding
from rnnlab.data import scenes
from rnnlab.data.digits import SIDE, Digits
from rnnlab.perception import Answerer, Patches
from studies import Functions, Metrics


def build_model(
    fusion: str = "product", F: int = 24, H: int = 32, M: int = 256, *, using: Functions
) -> Answerer:
    """Return a model with F filters, H recurrent units and M fused units.

    `fusion` is "product", "sum" (of the same two factors) or "layer" (one tanh of both inputs).
    """
    if fusion != "product":
        replacements = {
            "fuse": partial(using.fuse_by_sum, shared_tanh=fusion == "layer"),
            "fuse_backward": using.fuse_by_sum_backward,
        }
        using = SimpleNamespace(**vars(using) | replacements)
    embedding = Embedding(len(scenes.QUESTION_WORDS), 16)
    return Answerer(Patches(2 * SIDE, SIDE, SIDE, F), embedding, H, using, M, len(scenes.ANSWERS))


def sample_batch(
    rng: np.random.Generator, digits: Digits, blind: bool = False, B: int = 64
) -> tuple[Array, Array]:
    """Return B random questions about scenes of `digits`, as packed inputs and answers."""
    questions = scenes.questions(rng, digits, B)
    return pack_inputs(questions, blind), questions.answers


def pack_inputs(questions: scenes.Questions, blind: bool = False) -> Array:
    """Return the model's input for `questions`. With `blind`, the images are zero."""
    return Answerer.pack(questions.images * (not blind), questions.tokens)


def predict_most_frequent(train: Iterable[scenes.Questions], test: scenes.Questions) -> Array:
    """Return each `test` question's most frequent answer in `train`, or 0 if it is unseen."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for questions in train:
        for text, answer in zip(scenes.decode(questions.tokens), questions.answers.tolist()):
            counts[text][answer] += 1
    return np.array(
        [max(counts[x], key=counts[x].__getitem__, default=0) for x in scenes.decode(test.tokens)]
    )


def compute_metrics(predictions: Array, questions: scenes.Questions) -> Metrics:
    """Return the accuracy of `predictions`, overall and for each kind of question."""
    is_correct = predictions == questions.answers
    by_kind = [is_correct[questions.kinds == kind].mean() for kind in range(len(scenes.KINDS))]
    return {"accuracy": is_correct.mean(), "by_kind": by_kind}
