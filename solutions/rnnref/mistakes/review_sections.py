"""The sections of the book that the class report recommends teaching again after a mistake."""

# A hint for a backward task often cites the forward equation for the student to differentiate,
# but the topic to teach again is the derivation of the gradient. Task -> its derivation's label.
BACKWARD_SECTIONS = {
    "affine_backward": "warmup-affine",
    "readout_backward": "bptt-matrices",
    "rnn_step_backward": "bptt-matrices",
    "lstm_step_backward": "lstm-backward",
    "gru_step_backward": "gru-backward",
    "gru_before_step_backward": "gru-backward",
    "peephole_step_backward": "var-peephole-backward",
    "coupled_step_backward": "var-coupled-backward",
    "layer_norm_backward": "train-norm-backward-pass",
    "embedding_backward": "lm-embedding-backward",
    "masked_step_backward": "deep-masked-backward",
    "stack_backward": "deep-grid",
    "bidirectional_backward": "deep-two-backward",
    "attention_read_backward": "att-read-backward-pass",
    "dot_scores_backward": "att-read-backward-pass",
    "additive_scores_backward": "att-additive-score",
    "condition_backward": "per-conditioning-backward",
    "fuse_backward": "per-fusion-backward",
    "tree_fold_backward": "str-bpts",
    "edge_sums_backward": "str-graph-backward",
    "structural_layer_backward": "str-graph-backward",
    "parallel_scan_backward": "par-scan-backward",
    "min_gru_gates_backward": "par-min-gru-gradient",
    "causal_attention_backward": "par-attention-backward",
}
_DIFFERENTIATION_PREFIX = "warmup-"  # chapter 0 has the rules that every derivation uses


def select_review_labels(task: str, hint_labels: list[str]) -> list[str]:
    """Return the sections to review for a mistake in `task` whose hint cites `hint_labels`."""
    if task not in BACKWARD_SECTIONS:
        return hint_labels
    prerequisites = [label for label in hint_labels if label.startswith(_DIFFERENTIATION_PREFIX)]
    return [BACKWARD_SECTIONS[task], *prerequisites]
