"""Sentences from film reviews, each with the mean of several people's ratings from -4 to 4.

The ratings are those of Hutto and Gilbert (ICWSM 2014), from their vaderSentiment package (MIT
licence, © C. J. Hutto). The sentences are from Rotten Tomatoes, and were collected by Pang and Lee.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnlab.data import downloads
from rnnlab.errors import RnnlabError
from rnnlab.types import Array

UNKNOWN = "<unknown>"
DUPLICATE_NGRAM_LENGTH = 8  # two sentences that share this many words in a row count as one


class Rated(NamedTuple):
    """Sentences with their mean ratings."""

    sentences: tuple[Array, ...]  # tokens, each (length,)
    ratings: Array  # (N,)


@dataclass(frozen=True, repr=False)
class Reviews:
    """Tokens index `words`: first the unknown word, then all that training holds at least twice."""

    words: tuple[str, ...]
    train: Rated
    validation: Rated
    test: Rated

    def encode(self, sentence: str) -> Array:
        """Return the tokens of `sentence`."""
        if not (words := _split_words(sentence)):
            raise RnnlabError(f"{sentence!r} holds no word.")
        return _encode_words(words, {word: token for token, word in enumerate(self.words)})

    def decode(self, tokens: Array) -> str:
        """Return the words of `tokens`, separated by spaces."""
        return " ".join(self.words[token] for token in np.ravel(tokens))

    def __repr__(self) -> str:
        sizes = [len(part.ratings) for part in (self.train, self.validation, self.test)]
        return "{:,} training, {:,} validation and {:,} test sentences; {:,} words.".format(
            *sizes, len(self.words)
        )


def reviews() -> Reviews:
    """Load the sentences, split 8 : 1 : 1 and deduplicated. The first call downloads them."""
    package = downloads.fetch_package(downloads.VADER)
    (inner,) = downloads.read_members(package, "additional_resources/hutto_ICWSM_2014.tar.gz")
    (table,) = downloads.read_members(inner, "movieReviewSnippets_GroundTruth.txt")
    return parse_ratings(table.decode())


def parse_ratings(table: str) -> Reviews:
    """Parse lines of an id, a rating and a sentence, separated by tabs."""
    rows = [line.split("\t") for line in table.strip().split("\n")]
    # The file has favourable reviews first. A hash shuffles it alike in every version of NumPy.
    rows.sort(key=lambda row: hashlib.sha256(row[2].strip().encode()).digest())
    examples, seen = [], set[tuple[str, ...]]()
    for _, rating, sentence in rows:
        words = _split_words(sentence)
        content_words = tuple(word for word in words if word[0].isalnum())
        ngrams = {
            content_words[k : k + DUPLICATE_NGRAM_LENGTH]
            for k in range(max(1, len(content_words) - DUPLICATE_NGRAM_LENGTH + 1))
        }
        if content_words and seen.isdisjoint(ngrams):
            examples.append((words, float(rating)))
        seen |= ngrams
    first, second = len(examples) * 8 // 10, len(examples) * 9 // 10
    counts = Counter(word for words, _ in examples[:first] for word in words)
    vocabulary = (UNKNOWN, *(word for word, count in counts.most_common() if count > 1))
    index = {word: token for token, word in enumerate(vocabulary)}
    parts = [
        Rated(
            tuple(_encode_words(words, index) for words, _ in part), np.array([r for _, r in part])
        )
        for part in (examples[:first], examples[first:second], examples[second:])
    ]
    return Reviews(vocabulary, *parts)


def _split_words(sentence: str) -> list[str]:
    """Tokenise in lower case, without accents. "n't", "'s" and some punctuation are words too."""
    plain = unicodedata.normalize("NFKD", sentence.lower().replace("\u2019", "'"))
    plain = "".join(character for character in plain if not unicodedata.combining(character))
    return re.findall(r"[a-z]+(?=n't\b)|n't\b|\b'(?:s|re|ve|ll|d|m)\b|[a-z0-9]+|[,.!?;:]", plain)


def _encode_words(words: list[str], index: dict[str, int]) -> Array:
    return np.array([index.get(word, 0) for word in words], dtype=int)
