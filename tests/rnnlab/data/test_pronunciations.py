import numpy as np
import pytest

import rnnref
from rnnlab.data.pronunciations import parse_dictionary, pronunciations
from rnnlab.errors import RnnlabError


@pytest.fixture(scope="module")
def data():
    return pronunciations()


def test_no_stem_is_in_two_splits_and_no_word_is_duplicated(data):
    parts = [[*map(data.spelling, p.sources)] for p in (data.train, data.validation, data.test)]
    stems = [{word.rstrip("s")[:4] for word in part} for part in parts]
    assert sum(map(len, stems)) == len(set().union(*stems))
    assert [len(set(part)) for part in parts] == [*map(len, parts)] == [105_800, 5_699, 5_992]


def test_stress_comments_variants_and_other_signs_are_dropped():
    data = parse_dictionary("cat K AE1 T # a note\ncat(2) K AA1 T\ncat's K AE1 T S\nc.a. S IY1\n")
    ((x, y),) = [pair for part in (data.train, data.validation, data.test) for pair in zip(*part)]
    assert (data.spelling(x), data.sound(y), y[-1]) == ("cat", "K AE T", 0)
    assert data.encode("Cat").tolist() == x.tolist()
    with pytest.raises(RnnlabError, match="letters a to z"):
        data.encode("two words")


def test_batches_keep_each_word_with_its_phonemes(data):
    few = data.train.first(8)
    truth = {data.spelling(x): y.tolist() for x, y in zip(*few)}
    xs, (ys, mask) = next(few.batches(np.random.default_rng(0), 8, rnnref.pad))
    assert {data.spelling(x[x > 0]): y[m].tolist() for x, y, m in zip(xs.T, ys.T, mask.T)} == truth
