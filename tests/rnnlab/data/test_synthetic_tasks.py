import re

import numpy as np

from rnnlab import data
from rnnlab.data import grammar

# The inner grammar as a regular expression, worked out apart from its table of nodes.
_LOOPS = "(?:XT*VP)*(?:S|XT*VV)"
EMBEDDED = re.compile(f"B([TP])B(?:TS*X{_LOOPS}|PT*V(?:V|P{_LOOPS}))E\\1E")


def test_reber_strings_are_grammatical_and_allowed_symbols_are_those_that_occur():
    (xs, mask), ys, allowed = grammar.sample(np.random.default_rng(0), 2000)
    followers = {}
    for b, length in enumerate(mask.sum(axis=0)):
        text = "".join(grammar.ALPHABET[token] for token in [xs[0, b], *ys[:length, b]])
        assert EMBEDDED.fullmatch(text), text
        for t in range(min(length, 6)):
            seen, _ = followers.setdefault(text[: t + 1], (set(), allowed[t, b]))
            seen.add(ys[t, b])
    assert all(seen == set(np.flatnonzero(choices)) for seen, choices in followers.values())

    logits = allowed * 1.0
    assert grammar.compute_string_accuracy(logits, allowed) == 1
    logits[2, :500, 0] = 2
    assert grammar.compute_string_accuracy(logits, allowed) == 0.75


def test_the_copy_task_asks_for_its_first_ten_symbols_after_the_signal():
    xs, ys = next(data.copying(np.random.default_rng(0), 5, 3))
    assert xs[10:, 0].tolist() == [8] * 4 + [9] + [8] * 10
    assert (ys[:15] == 8).all()
    np.testing.assert_array_equal(ys[15:], xs[:10])


def test_the_temporal_order_class_is_its_two_marks_in_order():
    xs, ys = next(data.temporal_order(np.random.default_rng(0), 50, 200))
    places = np.nonzero(xs.T < 2)[1].reshape(200, 2)
    assert (set(places[:, 0]), set(places[:, 1])) == (set(range(5, 10)), set(range(20, 25)))
    np.testing.assert_array_equal(xs.T[xs.T < 2].reshape(200, 2) @ [2, 1], ys[0])
