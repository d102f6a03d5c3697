"""Every kind of model implements `Trainable`, and declares the functions that it looks up."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import rnnlab
import rnnref
from rnnlab import Embedding, Features, Masked, Model, Recurrent, Regression, Stack
from rnnlab.model.part_interface import MissingFunctionsError
from rnnlab.perception import CTC, Answerer, Captioner, Patches, Recogniser

RNG = np.random.default_rng(0)
TOKENS, IMAGES, VECTORS = RNG.integers(1, 5, (6, 2)), RNG.random((2, 4, 4)), RNG.random((6, 2, 4))
MASK = np.arange(6)[:, None] < [6, 3]
PADDED = Masked(TOKENS, MASK)
ENCODER, WORDS, GRU = Patches(4, 2, 2, 3), Embedding(5, 4), Recurrent("gru", 4)
BIDIRECTIONAL = rnnlab.Bidirectional(Recurrent("lstm", 3, drop_state=0.3))
DEEP = Stack([rnnlab.Dropout(BIDIRECTIONAL, 0.2), rnnlab.Normalised(rnnlab.Sparse(GRU, 0.01))])
PARALLEL = Stack([rnnlab.Residual(rnnlab.SelfAttention(4)), rnnlab.MinGRU(3)])
GRAPH = rnnlab.Structural(rnnlab.Projection(3), ("a", "b"), [(0, 1)])
CASES = {
    "deep": (Model(WORDS, DEEP, rnnlab.Ranking(), rnnref), PADDED, np.array([[1, 2]])),
    "parallel": (
        Model(rnnlab.OneHot(5), Stack([GRU, PARALLEL]), rnnlab.Classification(5, "mean"), rnnref),
        TOKENS,
        TOKENS[:1],
    ),
    "graph": (Model(Features(4), GRAPH, Regression(4), rnnref), VECTORS, VECTORS),
    "tree": (Model(Features(4), rnnlab.Recursive(3), Regression(4), rnnref), 0 * VECTORS, VECTORS),
    "events": (
        rnnlab.OneSlope(WORDS, GRU, rnnlab.NextEvent(7), rnnref),
        TOKENS,
        np.dstack([TOKENS] * 2),
    ),
    **{
        f"{score} attention": (
            rnnlab.EncoderDecoder(5, 5, 3, 4, score, rnnref),
            TOKENS * MASK,
            PADDED,
        )
        for score in (None, "dot", "additive")
    },
    "captioner": (Captioner(ENCODER, WORDS, 4, rnnref), IMAGES, PADDED),
    "answerer": (
        Answerer(ENCODER, WORDS, 4, rnnref, 6, 5),
        Answerer.pack(IMAGES, PADDED),
        TOKENS[0],
    ),
    "recogniser": (Recogniser(Features(4), GRU, CTC(5), rnnref), VECTORS, TOKENS[:2]),
}


class RecordingNamespace:
    """The reference functions without shortcuts. `names` holds those that were looked up."""

    shortcuts = None

    def __init__(self):
        self.names = set()

    def __getattr__(self, name):
        self.names.add(name)
        return getattr(rnnref, name)


def call_every_method(model, params, xs, ys):
    model.gradients(params, xs, ys)
    model.predict(params, xs)
    if isinstance(model, Recogniser):
        model.transcribe(params, xs)


@pytest.mark.parametrize("name", CASES)
def test_first_error_lists_exactly_the_missing_functions(name):
    model, xs, ys = CASES[name]
    params, using = model.init(np.random.default_rng(0)), RecordingNamespace()
    call_every_method(replace(model, using=using), params, xs, ys)

    for provided in (set(), *(using.names - {missing} for missing in using.names)):
        namespace = SimpleNamespace(**{key: getattr(rnnref, key) for key in provided})
        with pytest.raises(MissingFunctionsError) as raised:
            call_every_method(replace(model, using=namespace), params, xs, ys)
        assert raised.value.names == sorted(using.names - provided)


def test_prediction_needs_no_backward_function():
    names = "gru_step", "scan", "readout"
    using = SimpleNamespace(**{name: getattr(rnnref, name) for name in names})
    model = Model(Features(4), GRU, Regression(2), using)
    assert model.predict(model.init(RNG), VECTORS).shape == (6, 2, 2)


@pytest.mark.parametrize("name", [*(name for name in CASES if name != "deep"), "network"])
def test_every_model_trains_and_predicts_through_the_protocol(name):
    if name == "network":
        model, xs, ys = rnnref.network("rnn", rnnref.squared_error), VECTORS, VECTORS
        params = rnnlab.init_params(np.random.default_rng(0), 4, 3, 4)
    else:
        model, xs, ys = CASES[name]
        params = model.init(np.random.default_rng(0))
    assert isinstance(model, rnnlab.Trainable)
    run = rnnlab.train(model.gradients, params, [(xs, ys)], steps=1, rate=0.01)
    assert run.losses == pytest.approx([model.mean_loss(params, xs, ys)])
    assert model.predict(params, xs).shape[-2:] == (2, len(params["c"]))


def test_decoder_predicts_along_its_greedy_output_by_default():
    captioner, images, _ = CASES["captioner"]
    params = captioner.init(np.random.default_rng(0))
    tokens = captioner.predict(params, images).argmax(-1)
    assert np.array_equal(tokens, captioner.describe(params, images))

    translator, sources, _ = CASES["dot attention"]
    params = translator.init(np.random.default_rng(0))
    tokens = translator.predict(params, sources).argmax(-1)
    for column, expected in zip(tokens.T, translator.greedy(params, sources), strict=True):
        assert np.array_equal(column[: len(expected)], expected)
