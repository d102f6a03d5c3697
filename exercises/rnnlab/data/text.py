"""Text as a sequence of characters."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.types import Array


def _create_empty_tokens() -> Array:
    return np.zeros(0, int)


@dataclass(frozen=True)
class Text:
    """A text as tokens, which index `alphabet`, in parts that do not overlap.

    Learn from `train`, choose hyperparameters on `validation`, and report on `test`.
    `Text(alphabet)` alone serves to encode and decode for a saved model.
    """

    alphabet: str
    train: Array = field(default_factory=_create_empty_tokens)
    validation: Array = field(default_factory=_create_empty_tokens)
    test: Array = field(default_factory=_create_empty_tokens)
    source: str = ""  # where it came from, in words

    def encode(self, string: str) -> Array:
        """Return the tokens of `string`."""
        codes = np.frombuffer(string.encode("utf-32-le", "surrogatepass"), "<u4")
        letters = [ord(character) for character in self.alphabet]
        token_by_code = np.full(max([*letters, int(codes.max(initial=0))]) + 1, -1)
        token_by_code[letters] = np.arange(len(letters))
        tokens = token_by_code[codes]
        if (tokens < 0).any():
            description = (
                repr(self.alphabet) if len(letters) <= 100 else f"of {len(letters):,} characters"
            )
            raise RnnlabError(f"{string[tokens.argmin()]!r} is not in the alphabet {description}.")
        return tokens

    def decode(self, tokens: Array) -> str:
        """Return the string that `tokens` encode."""
        return "".join([self.alphabet[token] for token in np.ravel(tokens).tolist()])


def python_reference() -> Text:
    """Load the prose of the Python language reference, in lower case, over 29 characters.

    It is read from the standard library (© Python Software Foundation, PSF licence), so it
    differs a little between versions of Python. The last tenth is for validation, and there is no
    test part.
    """
    from pydoc_data.topics import topics

    alphabet = " ,.abcdefghijklmnopqrstuvwxyz"
    # Topics quote one another whole. A repeated paragraph would leak into the held-out part.
    paragraphs: dict[str, None] = {}
    for paragraph in re.split(r"\n\s*\n", "\n\n".join(topics[key] for key in sorted(topics))):
        words = " ".join(re.sub(f"[^{alphabet}]", " ", paragraph.lower()).split())
        is_prose = len(words) > max(80, 0.8 * len(" ".join(paragraph.split())))
        if is_prose and words.endswith("."):
            paragraphs[re.sub(r" (?=[,.])", "", words)] = None
    tokens = Text(alphabet).encode(" ".join(paragraphs))
    split_index = len(tokens) * 9 // 10
    return Text(alphabet, tokens[:split_index], tokens[split_index:])


def windows(
    tokens: Array, T: int, B: int, encode: Callable[[Array], Array]
) -> Iterator[tuple[Array, Array]]:
    """Return endless batches: xs = encode(inputs), and ys (T, B), the tokens one step later.

    The B streams start evenly spread over the text, and each batch continues the previous one, so
    the state may be carried. A stream wraps round at the end of the text.
    """
    if len(tokens) <= T * B:
        raise RnnlabError(f"tokens holds {len(tokens)} tokens, too few for one batch of {T} × {B}.")
    indices = np.arange(T + 1)[:, None] + np.arange(B) * (len(tokens) // B)
    blocks = (tokens.take(indices + start, mode="wrap") for start in itertools.count(0, T))
    return ((encode(block[:-1]), block[1:]) for block in blocks)
