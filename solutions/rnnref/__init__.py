"""The reference implementation, which is also the model answer to every task. Keep it secret.

A graded function may use NumPy and the names that `rnnlab` exports, and nothing else: its source
is copied into the solved notebook as it stands.
"""

from rnnref.ablations import (
    fuse_by_sum,
    fuse_by_sum_backward,
    lstm_without,
    sigmoid_step,
    sigmoid_step_backward,
)
from rnnref.fast import shortcuts
from rnnref.functional.attention import (
    additive_scores,
    additive_scores_backward,
    attention_read,
    attention_read_backward,
    dot_scores,
    dot_scores_backward,
    teacher_forced,
)
from rnnref.functional.beam_search import beam_search
from rnnref.functional.bptt import bptt, scan, truncated_bptt
from rnnref.functional.cell_variants import (
    chrono_bias,
    coupled_step,
    coupled_step_backward,
    peephole_step,
    peephole_step_backward,
    relu_step,
    relu_step_backward,
)
from rnnref.functional.ctc import ctc_alpha_step, ctc_best_path, ctc_beta_step, ctc_loss
from rnnref.functional.deep_bidirectional import (
    bidirectional,
    bidirectional_backward,
    ranking_loss,
    stack,
    stack_backward,
)
from rnnref.functional.generation import generate, one_hot, sample
from rnnref.functional.gradient_flow import (
    clip_by_global_norm,
    gradient_norm_by_lag,
    jacobian_product,
    orthogonal,
    with_spectral_radius,
)
from rnnref.functional.gru import (
    gru_before_step,
    gru_before_step_backward,
    gru_step,
    gru_step_backward,
)
from rnnref.functional.image_conditioning import condition, condition_backward, fuse, fuse_backward
from rnnref.functional.language_model import (
    carried_batches,
    embedding,
    embedding_backward,
    perplexity,
    tempered,
    top_k,
)
from rnnref.functional.layer_normalization import (
    layer_norm,
    layer_norm_backward,
    layer_norm_rnn_step,
    layer_norm_rnn_step_backward,
)
from rnnref.functional.linear_recurrence import (
    min_gru_gates,
    min_gru_gates_backward,
    parallel_scan,
    parallel_scan_backward,
    sequential_scan,
    zero_order_hold,
)
from rnnref.functional.lstm import lstm_init, lstm_step, lstm_step_backward, memory_path
from rnnref.functional.padding import masked_mean, masked_step, masked_step_backward, pad
from rnnref.functional.point_process import sample_wait, wait_loss
from rnnref.functional.recursive_network import tree_fold, tree_fold_backward
from rnnref.functional.regularizers import dropout, l1_penalty, l2_penalty, recurrent_dropout
from rnnref.functional.rnn import readout, readout_backward, rnn_step, rnn_step_backward
from rnnref.functional.rtrl import rtrl_gradient
from rnnref.functional.self_attention import (
    causal_attention,
    causal_attention_backward,
    rotate_pairs,
)
from rnnref.functional.structural_rnn import (
    edge_sums,
    edge_sums_backward,
    structural_layer,
    structural_layer_backward,
)
from rnnref.functional.update_rules import adagrad, adam, momentum
from rnnref.functional.warmup import (
    affine,
    affine_backward,
    numerical_gradient,
    softmax_cross_entropy,
    squared_error,
)
from rnnref.network_factory import network, torch_weights

__all__ = [
    "adagrad",
    "adam",
    "additive_scores",
    "additive_scores_backward",
    "affine",
    "affine_backward",
    "attention_read",
    "attention_read_backward",
    "beam_search",
    "bidirectional",
    "bidirectional_backward",
    "bptt",
    "carried_batches",
    "causal_attention",
    "causal_attention_backward",
    "chrono_bias",
    "clip_by_global_norm",
    "condition",
    "condition_backward",
    "coupled_step",
    "coupled_step_backward",
    "ctc_alpha_step",
    "ctc_best_path",
    "ctc_beta_step",
    "ctc_loss",
    "dot_scores",
    "dot_scores_backward",
    "dropout",
    "edge_sums",
    "edge_sums_backward",
    "embedding",
    "embedding_backward",
    "fuse",
    "fuse_backward",
    "fuse_by_sum",
    "fuse_by_sum_backward",
    "generate",
    "gradient_norm_by_lag",
    "gru_before_step",
    "gru_before_step_backward",
    "gru_step",
    "gru_step_backward",
    "jacobian_product",
    "l1_penalty",
    "l2_penalty",
    "layer_norm",
    "layer_norm_backward",
    "layer_norm_rnn_step",
    "layer_norm_rnn_step_backward",
    "lstm_init",
    "lstm_step",
    "lstm_step_backward",
    "lstm_without",
    "masked_mean",
    "masked_step",
    "masked_step_backward",
    "memory_path",
    "min_gru_gates",
    "min_gru_gates_backward",
    "momentum",
    "network",
    "numerical_gradient",
    "one_hot",
    "orthogonal",
    "pad",
    "parallel_scan",
    "parallel_scan_backward",
    "peephole_step",
    "peephole_step_backward",
    "perplexity",
    "ranking_loss",
    "readout",
    "readout_backward",
    "recurrent_dropout",
    "relu_step",
    "relu_step_backward",
    "rnn_step",
    "rnn_step_backward",
    "rotate_pairs",
    "rtrl_gradient",
    "sample",
    "sample_wait",
    "scan",
    "sequential_scan",
    "shortcuts",
    "sigmoid_step",
    "sigmoid_step_backward",
    "softmax_cross_entropy",
    "squared_error",
    "stack",
    "stack_backward",
    "structural_layer",
    "structural_layer_backward",
    "teacher_forced",
    "tempered",
    "top_k",
    "torch_weights",
    "tree_fold",
    "tree_fold_backward",
    "truncated_bptt",
    "wait_loss",
    "with_spectral_radius",
    "zero_order_hold",
]
