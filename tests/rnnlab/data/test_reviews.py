"""The film reviews: a split that does not leak, and batches of similar lengths."""

from collections import Counter

import numpy as np
import pytest

import rnnref
from rnnlab import data
from rnnlab.data.reviews import DUPLICATE_NGRAM_LENGTH, UNKNOWN, parse_ratings
from rnnlab.errors import RnnlabError


@pytest.fixture(scope="module")
def reviews():
    return data.reviews()


def parts(reviews):
    return reviews.train, reviews.validation, reviews.test


def table(sentences):
    return "\r\n".join(f"{k}\t{k / 100}\t{sentence}" for k, sentence in enumerate(sentences))


def test_the_split_is_fixed(reviews):
    assert repr(reviews) == (
        "8,469 training, 1,059 validation and 1,059 test sentences; 8,775 words."
    )
    assert all(len(part.sentences) == len(part.ratings) for part in parts(reviews))


def test_every_split_has_the_same_distribution_although_the_file_is_sorted(reviews):
    for part in parts(reviews):
        assert np.mean(part.ratings > 0) == pytest.approx(0.5, abs=0.04)
        assert np.abs(part.ratings).max() <= 4
        assert abs(np.corrcoef(part.ratings, np.arange(len(part.ratings)))[0, 1]) < 0.1


def test_no_held_out_sentence_shares_an_ngram_with_training(reviews):
    def runs(part):
        texts = (reviews.decode(sentence).split() for sentence in part.sentences)
        bare = [[word for word in text if word[0] not in ",.!?;:'"] for text in texts]
        actual = {
            tuple(s[k : k + DUPLICATE_NGRAM_LENGTH])
            for s in bare
            for k in range(len(s) - DUPLICATE_NGRAM_LENGTH + 1)
        }
        return {run for run in actual if UNKNOWN not in run}

    assert runs(reviews.train).isdisjoint(runs(reviews.validation) | runs(reviews.test))


def test_the_vocabulary_comes_from_the_training_part(reviews):
    counts = Counter(np.concatenate(reviews.train.sentences).tolist())
    assert sorted(counts) == list(range(len(reviews.words)))
    assert min(counts.values()) == 2
    assert reviews.words[0] == UNKNOWN
    assert 0 in np.concatenate(reviews.test.sentences)


def test_duplicates_are_dropped_whatever_their_case_punctuation_or_ending():
    long = "one two three four five six seven eight"
    others = [f"film {k}" for k in range(18)]
    actual = parse_ratings(
        table([*others, "A mess.", "...a MESS!", f"{long} a", f"b {long}", "..."])
    )
    assert [len(part.ratings) for part in parts(actual)] == [16, 2, 2]


def test_the_split_does_not_depend_on_the_order_of_the_file():
    lines = table(f"film {k}" for k in range(30)).split("\r\n")
    first, second = (parse_ratings("\r\n".join(rows)) for rows in (lines, lines[::-1]))
    assert first.test.ratings.tolist() == second.test.ratings.tolist()


def test_a_new_sentence_is_encoded(reviews):
    tokens = reviews.encode("It\u2019s 'clichéd', isn't it, Zzyzx?")
    assert reviews.decode(tokens) == f"it 's cliched , is n't it , {UNKNOWN} ?"
    with pytest.raises(RnnlabError, match="holds no word"):
        reviews.encode(" ")


@pytest.mark.parametrize("pool", [1, 3, 1000])
def test_an_epoch_contains_every_sequence_once(pool):
    rng = np.random.default_rng(0)
    batches = data.buckets(rng, rng.integers(1, 50, 103), 10, pool)
    assert sorted(np.concatenate(batches)) == list(range(103))
    assert sorted(map(len, batches)) == [3] + [10] * 10


def test_larger_pools_need_less_padding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 50, 1000)
    steps = [sum(lengths[b].max() for b in data.buckets(rng, lengths, 10, n)) for n in (1, 5, 100)]
    assert steps == sorted(steps, reverse=True)


def test_endless_batches_keep_each_target_with_its_sequence():
    sequences = tuple(np.full(n, n) for n in range(1, 8))
    batches = data.padded_batches(
        np.random.default_rng(0), sequences, np.arange(1, 8), 3, rnnref.pad
    )
    for _, ((xs, mask), ys) in zip(range(10), batches):
        assert ys.tolist() == [xs[0].tolist()] == [mask.sum(axis=0).tolist()]


@pytest.mark.parametrize(("count", "targets", "B"), [(0, 0, 2), (3, 2, 2), (3, 3, 0)])
def test_impossible_batches_are_refused(count, targets, B):
    sequences, rng = (np.ones(2, int),) * count, np.random.default_rng(0)
    with pytest.raises(RnnlabError):
        next(data.padded_batches(rng, sequences, np.zeros(targets), B, rnnref.pad))
