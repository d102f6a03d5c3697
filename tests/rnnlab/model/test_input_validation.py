"""Plausible input to the training library gives the right result, or an error with the cause."""

import itertools
import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_equal

import rnnlab
import rnnref
from rnnlab import Cell, Classification, Embedding, Features, Masked, Model, Recurrent, Regression
from rnnlab.argument_validation import ArgumentError
from rnnlab.model.cell_probes import CellSizeError
from rnnlab.model.part_interface import MissingFunctionsError, StateMismatchError
from rnnlab.perception import CTC, Answerer, Captioner, Lattice, Patches, Recogniser

RNG = np.random.default_rng(0)
MASK = np.arange(4)[:, None] < [4, 2]
XS, IMAGES = RNG.standard_normal((4, 2, 3)), RNG.random((2, 4, 4))
TOKENS = np.array([[1, 2], [3, 0], [4, 0], [0, 0]])
GRU, WORDS, ENCODER = Recurrent("gru", 4), Embedding(5, 3), Patches(4, 2, 2, 2)


def bind_params(model):
    """Return the model's methods with initial parameters as their first argument."""
    params = model.init(np.random.default_rng(0))
    names = {"gradients", "predict", "mean_loss", "transcribe", "decoder", "greedy"}
    methods = {name: partial(getattr(model, name), params) for name in names & set(dir(model))}
    return SimpleNamespace(model=model, params=params, **methods)


def build_model(body=GRU, head=None, input_layer=None, model_class=Model, using=rnnref):
    return bind_params(model_class(input_layer or Features(3), body, head or Regression(3), using))


REGRESSOR = build_model()
TRANSLATOR = bind_params(rnnlab.EncoderDecoder(5, 5, 3, 4, "dot", rnnref))
CAPTIONER = bind_params(Captioner(ENCODER, WORDS, 4, rnnref))
ANSWERER = bind_params(Answerer(ENCODER, WORDS, 4, rnnref, M=4, K=3))
RECOGNISER = build_model(head=CTC(5), model_class=Recogniser)
QUESTIONS = Answerer.pack(IMAGES, TOKENS)


def run_training(gradients=REGRESSOR.model.gradients, batches=None, **options):
    batches = itertools.repeat((XS, XS)) if batches is None else batches
    options = {"steps": 2, "rate": 0.1, "optimiser": rnnlab.sgd} | options
    return rnnlab.train(gradients, REGRESSOR.params, batches, **options)


def assert_same_run(actual, expected):
    np.testing.assert_allclose(actual.losses, expected.losses, equal_nan=False)
    for name, value in expected.params.items():
        np.testing.assert_allclose(actual.params[name], value, equal_nan=False)


@pytest.mark.parametrize("convert", [lambda loss: loss + 0.0, np.float64], ids=["add", "cast"])
@pytest.mark.parametrize("call_count", [1, 2])
def test_wrapper_around_gradients_trains_as_the_model_does(convert, call_count):
    def wrap_gradients(*args):
        results = [REGRESSOR.model.gradients(*args) for _ in range(call_count)]
        return convert(results[0][0]), *results[0][1:]

    batches = [(Masked(XS, MASK), Masked(XS, np.ones_like(MASK)))] * 2
    assert_same_run(run_training(wrap_gradients, batches), run_training(batches=batches))


def test_wrapper_that_sums_windows_counts_no_padded_target():
    def sum_windows(params, xs, ys, state):
        windows = [[Masked(v[:, [b]], m[:, [b]]) for v, m in (xs, ys)] for b in range(2)]
        first, second = (REGRESSOR.model.gradients(params, *window) for window in windows)
        return first[0] + second[0], {k: first[1][k] + second[1][k] for k in params}, None

    batches = [(Masked(XS, MASK), Masked(XS, np.ones_like(MASK)))] * 2
    assert_same_run(run_training(sum_windows, batches), run_training(batches=batches))


def test_wrapper_that_sums_a_window_of_zero_loss_counts_its_targets():
    def sum_windows(params, xs, ys, state):
        return rnnref.truncated_bptt(REGRESSOR.model.gradients, params, xs, ys, None, 2)

    ys = np.concatenate([REGRESSOR.predict(XS[:2]), XS[2:]])
    run = run_training(sum_windows, [(XS, ys)], steps=1)
    assert run.losses == pytest.approx([REGRESSOR.mean_loss(XS, ys)])


def test_wrapper_that_discards_a_burn_in_counts_the_remaining_targets():
    def skip_burn_in(params, xs, ys, state):
        state = REGRESSOR.model.gradients(params, xs[:1], ys[:1])[2]
        loss, grads, state = REGRESSOR.model.gradients(params, xs[1:], ys[1:], state)
        return loss + 0.0, grads, state

    expected = REGRESSOR.mean_loss(XS, XS[1:])
    assert run_training(skip_burn_in, steps=1).losses == pytest.approx([expected])


def test_training_accepts_nan_in_padding_only():
    filled = np.where(MASK[..., None], XS, np.nan)
    expected = run_training(batches=[(Masked(XS, MASK), XS)] * 2)
    assert_same_run(run_training(batches=[(Masked(filled, MASK), filled)] * 2), expected)
    with pytest.raises(ArgumentError, match="ys of batch 1"):
        run_training(batches=[(Masked(XS, MASK), filled[::-1])])


def test_in_place_optimiser_changes_neither_the_initial_nor_the_best_params():
    def update_in_place(params, grads, memory, rate):
        for name in grads:
            params[name] -= rate * grads[name]
        return params, None

    model = build_model()
    run = rnnlab.train(
        model.model.gradients,
        model.params,
        [(XS, XS)] * 2,
        steps=2,
        rate=0.1,
        optimiser=update_in_place,
        validate=lambda params: 1.0,
    )
    assert_equal([run.best, model.params], [build_model().params] * 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batches": [(XS, XS)], "steps": 9}, "ran out after 1 of 9 updates"),
        ({"steps": 1, "rate": np.inf}, "Training diverged"),
        ({"validate": lambda params: np.nan}, "returned NaN every time"),
    ],
)
def test_training_reports_an_incomplete_run(options, message, capsys):
    run_training(**options)
    assert message in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"max_norm": 1.0}, "max_norm"),
        ({"clip": 5.0}, "clip"),
        ({"clip": rnnref.clip_by_global_norm, "max_norm": -1}, "max_norm"),
        ({"clip": lambda grads, _: grads}, "clip"),
        ({"stop_below": 0.1}, "stop_below"),
        ({"patience": 2}, "patience"),
        ({"keep": print}, "keep"),
        ({"validate": len, "patience": 0}, "patience"),
        ({"validate": lambda params: None}, "validate"),
        ({"steps": 1e3}, "steps"),
        ({"steps": -1}, "steps"),
        ({"rate": -0.1}, "rate"),
        ({"gradients": REGRESSOR.model}, "gradients"),
        ({"batches": (XS[:2], XS[:2])}, "batches"),
        ({"batches": iter(())}, "batches"),
        ({"batches": [XS]}, "batches"),
        ({"batches": [Masked(XS, MASK)]}, "batches"),
        ({"optimiser": lambda params, *_: params}, "optimiser"),
        ({"penalty": lambda params: (0.0, {"w": params["W"]})}, "penalty"),
        ({"penalty": lambda params: (0.0, {"W": params["W"][0]})}, "penalty"),
        ({"gradients": lambda *_: (1.0, {}, None), "carry_state": True}, "carry_state"),
    ],
)
def test_training_rejects_an_invalid_argument(options, parameter):
    with pytest.raises(ArgumentError) as raised:
        run_training(**options)
    assert raised.value.parameter == parameter


def unpack_three_arrays(params, x, state):
    h, s, m = state
    (h,), cache = rnnref.rnn_step(params, x, (h,))
    return (h, s + h, m), cache


def return_three_arrays(params, x, state):
    (h,), cache = rnnref.rnn_step(params, x, state[:1])
    return (h, h, h), cache


@pytest.mark.parametrize("xs", [XS, Masked(XS, MASK)], ids=["plain", "padded"])
@pytest.mark.parametrize(
    ("step", "expected_sizes"),
    [
        (unpack_three_arrays, (3, None)),
        (return_three_arrays, (3, None)),
        (rnnref.lstm_step, (2, 4)),
    ],
)
def test_cell_with_wrong_sizes_gets_the_right_ones(step, expected_sizes, xs):
    with pytest.raises(CellSizeError) as raised:
        build_model(Recurrent(Cell(step, "rnn_step_backward"), 5)).predict(xs)
    assert (raised.value.state_parts, raised.value.blocks) == expected_sizes


def test_bug_in_a_custom_cell_keeps_its_own_exception():
    model = build_model(
        Recurrent(Cell(lambda params, x, state: params["typo"], "rnn_step_backward"), 4)
    )
    with pytest.raises(KeyError, match="typo"):
        model.predict(XS)


def predict_with_network(xs, ys):
    params = rnnlab.init_params(np.random.default_rng(0), 3, 4, 1)
    return rnnref.network("rnn", rnnref.squared_error).mean_loss(params, xs, ys)


LSTM_PARAMS = build_model(Recurrent("lstm", 4)).params
INTEGER_PARAMS = REGRESSOR.params | {"b": np.zeros(12, int)}
# The parameter that the error must name, and the call.
INVALID_CALLS = [
    ("rng", lambda: REGRESSOR.model.init(0)),
    ("dtype", lambda: REGRESSOR.model.init(RNG, int)),
    ("Recurrent.H", lambda: build_model(Recurrent("gru", 4 / 2))),
    ("body", lambda: build_model([GRU, GRU])),
    ("body", lambda: build_model(WORDS)),
    ("input", lambda: build_model(input_layer=GRU)),
    ("strength", lambda: build_model(rnnlab.Sparse(GRU, -1))),
    ("keep_gate_index", lambda: build_model(Recurrent(Cell("a", "b", keep_gate_index=1), 4, 1))),
    ("body", lambda: build_model(Recurrent(Cell("a", "b", extra_params={"c": (1, 0)}), 4))),
    ("edges", lambda: build_model(rnnlab.Structural(GRU, ("a", "b"), [(0, 1), (1, 0)]))),
    ("head", lambda: build_model(model_class=rnnlab.OneSlope)),
    ("K", lambda: build_model(head=rnnlab.NextEvent(2))),
    ("xs.mask", lambda: REGRESSOR.predict(Masked(XS, MASK * 0.5))),
    ("xs", lambda: REGRESSOR.predict(np.ma.masked_less(XS, 0))),
    ("xs", lambda: REGRESSOR.predict(XS + 1j)),
    ("W", lambda: build_model(Recurrent("rnn", 4)).model.predict(LSTM_PARAMS, XS)),
    ("params['1.U']", lambda: build_model(rnnlab.Stack([GRU])).model.predict(LSTM_PARAMS, XS)),
    ("params['b']", lambda: REGRESSOR.model.gradients(INTEGER_PARAMS, XS, XS)),
    ("ys", lambda: build_model(head=rnnlab.Ranking()).mean_loss(XS, np.array([[1, np.nan]]))),
    ("ys", lambda: predict_with_network(XS, 0 * TOKENS[:1])),
    ("xs", lambda: predict_with_network(Masked(XS, MASK), XS[..., :1])),
    ("xs", lambda: build_model(input_layer=ENCODER).predict(IMAGES)),
    ("size", lambda: build_model(input_layer=Patches(4, 5, 1, 2))),
    ("head", lambda: build_model(head=CTC(5)).mean_loss(XS, TOKENS)),
    ("head", lambda: build_model(head=Classification(5), model_class=Recogniser)),
    ("at", lambda: build_model(head=CTC(5, "end"), model_class=Recogniser)),
    ("ys", lambda: TRANSLATOR.gradients(TOKENS, TOKENS)),
    ("ys", lambda: TRANSLATOR.mean_loss(TOKENS, Masked(TOKENS[::-1], MASK[::-1]))),
    ("tokens", lambda: (pair := TRANSLATOR.decoder(TOKENS))[0](np.array([0, -1]), pair[1])),
    ("limit", lambda: TRANSLATOR.greedy(TOKENS, 0)),
    ("ys", lambda: CAPTIONER.gradients(IMAGES, Masked(np.array([[1, 1], [-1, 0]]), MASK[:2]))),
    ("captions", lambda: CAPTIONER.predict(IMAGES[:1], TOKENS)),
    ("images", lambda: CAPTIONER.predict(IMAGES[0], TOKENS[:, :1])),
    ("encoder", lambda: bind_params(Captioner(rnnlab.Dropout(ENCODER, 0.5), WORDS, 4, rnnref))),
    ("answers", lambda: ANSWERER.gradients(QUESTIONS, np.array([0, -1]))),
    ("answers", lambda: ANSWERER.gradients(QUESTIONS, np.array([[0], [1]]))),
    ("xs", lambda: ANSWERER.predict(Answerer.pack(RNG.random((2, 5, 5)), TOKENS))),
    ("tokens", lambda: Answerer.pack(IMAGES, TOKENS.T)),
]


@pytest.mark.parametrize(("parameter", "call"), INVALID_CALLS)
def test_model_rejects_invalid_input_and_names_the_parameter(parameter, call):
    with pytest.raises(ArgumentError) as raised:
        call()
    assert raised.value.parameter == parameter


def test_state_with_surplus_arrays_is_rejected():
    with pytest.raises(StateMismatchError):
        REGRESSOR.predict(XS, (np.zeros((2, 4)),) * 2)


@pytest.mark.parametrize(
    ("call", "expected_text"),
    [
        (
            lambda: run_training(steps=1e3),
            "steps is 1000.0, but it must be an integer of at least 0",
        ),
        (lambda: run_training(clip=5.0), "`max_norm` sets the limit"),
        (lambda: run_training(REGRESSOR.model), "Pass model.gradients"),
        (lambda: run_training(batches=(XS[:2], XS[:2])), "itertools.repeat"),
        (lambda: run_training(batches=[Masked(XS, MASK)]), "one Masked array as batch 1"),
        (lambda: build_model([GRU, GRU]), "Stack([...])"),
        (
            lambda: REGRESSOR.predict(XS[..., :2]),
            "(4, 2, 2), but it must be an array of shape (T, B, 3)",
        ),
        (lambda: REGRESSOR.model.gradients(INTEGER_PARAMS, XS, XS), ".astype(float)"),
        (lambda: predict_with_network(XS, TOKENS[:1]), "For regression, give floats"),
        (lambda: TRANSLATOR.gradients(TOKENS, TOKENS), "in sequence 1"),
        (
            lambda: build_model(Recurrent("relu", 4), using=np).predict(XS),
            "my.relu_step = relu_step",
        ),
        (lambda: build_model(using=np).predict(XS), '"scan", "squared_error" to rnnlab.answers'),
        (lambda: build_model(using=None).predict(XS), "`using` is None"),
        (lambda: build_model(Recurrent(Cell("lstm_step", "bptt"), 5)).predict(XS), "state_parts=2"),
        (lambda: build_model(Recurrent(Cell("lstm_step", "bptt"), 5)).predict(XS), "blocks=4"),
    ],
)
def test_message_gives_the_value_or_the_fix_even_from_a_worker_process(call, expected_text):
    with pytest.raises((ArgumentError, MissingFunctionsError, CellSizeError)) as raised:
        call()
    assert expected_text in str(pickle.loads(pickle.dumps(raised.value)))


@pytest.mark.parametrize(
    ("model", "xs"), [(TRANSLATOR, TOKENS), (CAPTIONER, IMAGES)], ids=["translator", "captioner"]
)
def test_decoder_ignores_the_padding_values_and_the_mask_dtype(model, xs):
    expected = model.gradients(xs, Masked(TOKENS, MASK))
    assert_equal(model.gradients(xs, Masked(TOKENS, MASK.astype(int))), expected)
    assert_equal(model.gradients(xs, Masked(np.where(MASK, TOKENS, -100), MASK)), expected)


def test_captioner_takes_unpadded_captions_as_a_plain_array():
    expected = CAPTIONER.gradients(IMAGES, Masked(TOKENS[:2], MASK[:2]))
    assert_equal(CAPTIONER.gradients(IMAGES, TOKENS[:2]), expected)


def test_pack_keeps_tokens_that_the_image_dtype_cannot_hold():
    assert Answerer.pack(np.zeros((1, 4, 4), np.uint8), np.array([[300]]))[0, -1] == 300


def test_speech_functions_take_integer_masks_and_plain_arrays():
    expected = RECOGNISER.transcribe(Masked(XS, MASK))
    assert_equal(RECOGNISER.transcribe(Masked(XS, MASK.astype(int))), expected)
    assert_equal(RECOGNISER.transcribe(XS[:, :1]), expected[:1])
    labels = Masked(TOKENS, (TOKENS > 0).astype(int))
    assert rnnlab.perception.word_error_rate([[1, 3, 4], [1]], labels) == 0.25


def test_ctc_gradient_of_integer_logits_is_not_truncated():
    lattice = Lattice(np.array([[1]]), rnnref)
    assert_equal(lattice.loss(np.zeros((3, 1, 2), int)), lattice.loss(np.zeros((3, 1, 2))))
