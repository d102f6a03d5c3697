"""Chapter 10: exposure bias, search errors, and exhaustive search as an oracle for beam search."""

from itertools import product

import numpy as np

from rnnlab import Array, EncoderDecoder, Masked, Params, State, softmax
from rnnlab.data import Pairs
from rnnlab.model.encoder_decoder import END_TOKEN, Advance
from studies import Metrics
from studies.grapheme_to_phoneme import compute_error_rates, decode_beam

CORRUPTED_STEP, SCORED_STEP_COUNT = 2, 6  # steps count from 1, and the scored ones follow it


def compute_log_probs(model: EncoderDecoder, params: Params, pairs: Pairs) -> Array:
    """Return log p(target | source) for each of `pairs`, by teacher forcing."""
    xs, ys = pairs.batch(model.using.pad)
    probs = softmax(model.forced(params, xs, ys)[0].astype(float))
    return np.log(np.take_along_axis(probs, ys.values[..., None], 2)[..., 0]).sum(0, where=ys.mask)


def measure_error_propagation(model: EncoderDecoder, params: Params, pairs: Pairs) -> Metrics:
    """Return the token error rate at each step after CORRUPTED_STEP, under teacher forcing.

    "true" has the correct inputs. "spoilt" has the likeliest incorrect token at CORRUPTED_STEP.
    """
    scored_steps = slice(CORRUPTED_STEP, CORRUPTED_STEP + SCORED_STEP_COUNT)
    long_pairs = [pair for pair in zip(*pairs) if len(pair[1]) >= scored_steps.stop]
    xs, (ys, mask) = Pairs(*map(tuple, zip(*long_pairs))).batch(model.using.pad)
    logits, corrupted_ys = model.forced(params, xs, Masked(ys, mask))[0], ys.copy()
    alternatives = logits[CORRUPTED_STEP - 1].copy()
    alternatives[np.arange(len(long_pairs)), ys[CORRUPTED_STEP - 1]] = alternatives[
        :, END_TOKEN
    ] = -np.inf
    corrupted_ys[CORRUPTED_STEP - 1] = alternatives.argmax(axis=1)
    corrupted_logits = model.forced(params, xs, Masked(corrupted_ys, mask))[0]
    return {
        name: np.mean(scores.argmax(2) != ys, axis=1)[scored_steps]
        for name, scores in {"true": logits, "spoilt": corrupted_logits}.items()
    }


def evaluate_beam_search(
    model: EncoderDecoder, params: Params, pairs: Pairs, width: int
) -> Metrics:
    """Return the metrics of a beam of `width` on `pairs`, with and without a length penalty.

    The penalty changes only the final ranking, so one search for each word serves both. A search
    error is an incorrect output whose probability under the model is below the target's.
    """
    beams = [decode_beam(model, params, word, width) for word in pairs.sources]

    def evaluate_ranking(power: int) -> Metrics:
        best = [ys[np.argmax(logs / np.array([*map(len, ys)]) ** power)] for ys, logs in beams]
        rates = compute_error_rates(best, pairs)
        surplus = np.mean([len(y) - len(target) for y, target in zip(best, pairs.targets)])
        return {"words": rates["words"], "phonemes": rates["phonemes"], "surplus": surplus}

    best_log_probs = np.array([log_probs[0] for _, log_probs in beams])
    hits = [[np.array_equal(y, true) for y in ys] for (ys, _), true in zip(beams, pairs.targets)]
    is_incorrect = np.array([not word_hits[0] for word_hits in hits])
    is_target_likelier = compute_log_probs(model, params, pairs) > best_log_probs
    return {
        "plain": evaluate_ranking(0),
        "normalised": evaluate_ranking(1),
        "log_probability": best_log_probs.mean(),
        "search_errors": np.mean(is_incorrect & is_target_likelier),
        "in_first_four": np.mean([any(word_hits[:4]) for word_hits in hits]),
    }


def search_exhaustively(
    advance: Advance, state0: State, K: int, end: int, limit: int, power: float
) -> tuple[list[Array], Array]:
    """Return every output of up to `limit` of the K tokens, best first, and their scores.

    A score is the log-probability over length ** `power`. Each output is scored on its own from
    `state0`, so this shares no logic with beam search.
    """
    other_tokens, scored_outputs = [token for token in range(K) if token != end], []
    for n in range(1, limit + 1):
        for output in product(*[other_tokens] * (n - 1), range(K) if n == limit else [end]):
            state, log_prob = state0, 0.0
            for previous_token, token in zip((end, *output), output):
                probs, state = advance(np.array([previous_token]), state)
                log_prob += np.log(probs[0, token])
            scored_outputs.append((log_prob / n**power, output))
    scores, outputs = zip(*sorted(scored_outputs, reverse=True))
    return [np.array(output) for output in outputs], np.array(scores)
