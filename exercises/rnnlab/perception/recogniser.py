"""Speech recognition: a model that is trained by CTC, and the word error rate."""

from collections.abc import Sequence
from dataclasses import dataclass

from rnnlab.argument_validation import ArgumentError, check_shape
from rnnlab.model import Model
from rnnlab.model.heads import FeaturesBackward, Head
from rnnlab.model.masks import Batch, Masked, select_targets, to_masked
from rnnlab.model.part_interface import ForwardContext
from rnnlab.perception.ctc_lattice import Lattice
from rnnlab.types import Array, Params


@dataclass(frozen=True)
class CTC(Head):
    """The head of a `Recogniser`: K classes at every step, of which class 0 is the blank."""

    loss_functions = Lattice.required_functions

    def check_configuration(self) -> None:
        if self.at != "steps":
            raise ArgumentError("at", f'is {self.at!r}, but it must be "steps" for CTC.')

    def get_target_shape(self, ys: Array) -> tuple[int, ...]:
        raise ArgumentError(
            "head", "is CTC, which needs Recogniser(input, body, CTC(K), using), not Model."
        )


class Recogniser(Model):
    """Recogniser(Features(D), body, CTC(K), using=my)

    Its targets are labels (N, B), fewer than the steps and not aligned with them.
    """

    has_aligned_targets = False
    head_type = CTC
    required_functions = ("ctc_best_path",)

    def transcribe(self, params: Params, xs: Batch) -> list[Array]:
        """Return the labels of the best path for each sequence in `xs`."""
        logits, mask = self.predict(params, xs), to_masked(xs, "xs").mask
        find_best_path = self._create_context(params)["ctc_best_path"]
        return [find_best_path(logits[is_real, b]) for b, is_real in enumerate(mask.T)]

    def _compute_loss(
        self, context: ForwardContext, params: Params, hs: Array, mask: Array, targets: Masked
    ) -> tuple[float, Array, Array, FeaturesBackward]:
        logits = Masked(context["readout"](params, hs), mask)
        lattice = Lattice(targets, self.using)
        lattice.context = context  # so that a failed lookup reports for the whole model
        return *lattice.loss(logits), hs, lambda dhs: dhs


def edit_distance(hypothesis: Sequence[int] | Array, reference: Sequence[int] | Array) -> int:
    """Return the Levenshtein distance: the fewest insertions, deletions and substitutions."""
    row = list(range(len(reference) + 1))
    for i, actual in enumerate(hypothesis, 1):
        previous, row = row, [i]
        for j, expected in enumerate(reference):
            row.append(min(previous[j + 1] + 1, row[j] + 1, previous[j] + int(actual != expected)))
    return row[-1]


def word_error_rate(transcripts: Sequence[Array], labels: Batch) -> float:
    """Return the summed edit distance of `transcripts` from `labels` (N, B), per real label."""
    values, mask = select_targets(to_masked(labels, "labels"))
    check_shape("labels", values, ("N", len(transcripts)), "Each transcript needs one column.")
    edit_count = sum(
        edit_distance(transcript, column[is_real])
        for transcript, column, is_real in zip(transcripts, values.T, mask.T)
    )
    return edit_count / int(mask.sum())
