"""An answer that passes with lists gives arrays to the experiments that call it."""

import numpy as np

import rnnlab
import rnnref
from rnnlab import toy
from rnnlab.answer_store import store
from rnnlab.checks import task_cases
from rnnlab.checks.output_conversion import wrap_answer


def test_an_experiment_gets_a_list_of_tokens_as_an_array(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(store, "_passed", {})
    namespace = {"sample": lambda probs, u: rnnref.sample(probs, u).tolist()}
    assert rnnlab.check("sample", namespace) == 2
    tokens = rnnlab.answers("sample").sample(np.eye(3)[[2, 0, 1]], u=np.zeros(3))
    assert rnnref.one_hot(tokens, 3).tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]


def test_every_hypothesis_becomes_an_array():
    def beam_search(*args):
        outputs, scores = rnnref.beam_search(*args)
        return [output.tolist() for output in outputs], list(scores)

    args = toy.advance, (np.arange(5.0)[None],), 0, 6, 4, 0.0
    outputs, scores = wrap_answer(task_cases.load_task("beam_search"), beam_search)(*args)
    assert len(outputs) > 1
    assert {output.dtype.kind for output in outputs} == {"i"}
    assert np.array_equal(scores, rnnref.beam_search(*args)[1])


def test_only_the_outputs_that_need_conversion_are_converted():
    def scan(*args):
        hs, state, caches = rnnref.scan(*args)
        return list(hs), state, caches

    def step(params, x, state):
        return (x,), ([1, 2],)

    hs, _, caches = wrap_answer(task_cases.load_task("scan"), scan)(
        step, {}, np.ones((2, 1, 3)), ()
    )
    assert hs.shape == (2, 1, 3)
    assert [type(cache[0]) for cache in caches] == [list, list]


def test_an_answer_that_returns_arrays_is_not_wrapped():
    assert wrap_answer(task_cases.load_task("bptt"), rnnref.bptt) is rnnref.bptt
