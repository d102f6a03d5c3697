"""n-gram language models: the baseline that a recurrent network has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnlab.argument_validation import ArgumentError, check_range, check_shape, validate_tokens
from rnnlab.types import Array

DISCOUNTS = (0.1, 0.3, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)


class NGramCounts(NamedTuple):
    """The training counts for each target at one order. All are (T, B)."""

    joint: Array  # the count of the context followed by this target
    total: Array  # the count of the context followed by anything
    type_count: Array  # the number of distinct tokens that follow the context


@dataclass(frozen=True)
class TargetCounts:
    """The counts for a batch of targets, from which each smoothing method is computed."""

    K: int
    occurrences: list[NGramCounts]  # for the orders 1, 2, ...
    continuations: list[NGramCounts]  # for all of those but the last

    def additive(self, order: int, extra: float) -> Array:
        """Return each target's probability (T, B) at `order`, adding `extra` to every count."""
        count, total, _ = self._get_counts(order)
        return (count + extra) / (total + extra * self.K)

    def interpolated(
        self, order: int, discount: float | Sequence[float], kneser_ney: bool = True
    ) -> Array:
        """Return each target's probability (T, B), for one `discount` or one per order.

        Without `kneser_ney`, the lower orders count occurrences, which is absolute discounting.
        """
        top, discounts = self._get_counts(order), np.broadcast_to(discount, order)
        if not np.all((discounts > 0) & (discounts <= 1)):
            raise ArgumentError("discount", f"is {discount}, but it must be above 0 and at most 1.")
        lower = (self.continuations if kneser_ney else self.occurrences)[: order - 1]
        probs = np.full(top.joint.shape, 1 / self.K)
        for (count, total, type_count), d in zip([*lower, top], discounts):
            smoothed = (np.maximum(count - d, 0) + d * type_count * probs) / np.maximum(total, 1)
            probs = np.where(total > 0, smoothed, probs)
        return probs

    def best_discounts(self, order: int) -> list[float]:
        """Tune Kneser-Ney's discounts up to `order`: first one shared value, then each in turn."""

        def compute_log_likelihood(discounts: list[float]) -> float:
            return np.log(self.interpolated(order, discounts)).sum()

        best = max(([d] * order for d in DISCOUNTS), key=compute_log_likelihood)
        for n in reversed(range(order)):
            best = max(
                ([*best[:n], d, *best[n + 1 :]] for d in DISCOUNTS), key=compute_log_likelihood
            )
        return best

    def tune(self) -> tuple[int, list[float]]:
        """Return the order and discounts with the highest likelihood on these held-out targets."""
        orders = range(1, len(self.occurrences) + 1)
        candidates = [(order, self.best_discounts(order)) for order in orders]
        return max(candidates, key=lambda candidate: np.log(self.interpolated(*candidate)).sum())

    def _get_counts(self, order: int) -> NGramCounts:
        check_range("order", order, 1, len(self.occurrences))
        return self.occurrences[order - 1]


class NGrams:
    """The counts of every n-gram of 1 to `max_order` tokens in `tokens`, which is read cyclically.

    An n-gram's key is K times the rank of its context among the (n - 1)-grams, plus its last
    token. So keys stay small at any order, and each order costs one sort.
    """

    def __init__(self, tokens: Array, K: int, max_order: int) -> None:
        check_shape("tokens", tokens, ("N",))
        check_range("max_order", max_order, 1)
        self.K = K
        self._keys: list[Array] = []
        self._occurrences: list[Array] = []
        self._continuations: list[Array] = []
        ranks = np.zeros(len(validate_tokens("tokens", tokens, K)), np.int64)
        for n in range(max_order):
            suffix_ranks = ranks  # of the (n - 1)-gram that ends at the same index
            keys, ranks, counts = np.unique(
                np.roll(suffix_ranks, 1) * K + tokens, return_inverse=True, return_counts=True
            )
            if n:
                suffixes = np.empty(len(keys), np.int64)
                suffixes[ranks] = suffix_ranks
                self._continuations.append(np.bincount(suffixes))
            self._keys.append(keys)
            self._occurrences.append(counts)

    def look_up(self, xs: Array, ys: Array) -> TargetCounts:
        """Return the counts for each target in `ys` (T, B), whose context is its column of `xs`."""
        check_shape(
            "ys", validate_tokens("ys", ys, self.K), validate_tokens("xs", xs, self.K).shape
        )
        queries = []  # for each order, the arguments of `_gather_counts` after the counts
        contexts = previous = np.zeros(xs.shape, np.int64)  # ranks, or -1 for an unseen n-gram
        for keys in self._keys:
            ranks = _find_ranks(keys, contexts * self.K + ys)
            queries.append((keys // self.K, contexts, ranks))
            contexts = _find_ranks(keys, previous * self.K + xs)
            previous = np.concatenate([np.full_like(contexts[:1], -1), contexts[:-1]])
        return TargetCounts(
            self.K,
            [_gather_counts(counts, *query) for counts, query in zip(self._occurrences, queries)],
            [_gather_counts(counts, *query) for counts, query in zip(self._continuations, queries)],
        )


def _find_ranks(keys: Array, queries: Array) -> Array:
    indices = np.searchsorted(keys, queries).clip(max=len(keys) - 1)
    return np.where(keys[indices] == queries, indices, -1)


def _gather_counts(
    counts: Array, context_ranks: Array, contexts: Array, ranks: Array
) -> NGramCounts:
    def gather(table: Array, indices: Array) -> Array:
        return np.where(indices < 0, 0.0, table[indices])

    totals, type_counts = np.bincount(context_ranks, counts), np.bincount(context_ranks)
    return NGramCounts(
        gather(counts, ranks), gather(totals, contexts), gather(type_counts, contexts)
    )
