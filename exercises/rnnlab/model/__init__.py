"""The parts of a model: an input, a body and a head.

Every computation that an exercise asks for is looked up by name in `using`, which holds your
answers. Each part lists those names in `required_functions`.
"""

from rnnlab.model.containers import Bidirectional, Stack
from rnnlab.model.encoder_decoder import EncoderDecoder
from rnnlab.model.heads import Classification, Ranking, Regression
from rnnlab.model.input_layers import Embedding, Features, OneHot
from rnnlab.model.masks import Masked
from rnnlab.model.min_gru import MinGRU
from rnnlab.model.next_event import NextEvent, OneSlope
from rnnlab.model.recurrent import Cell, Recurrent
from rnnlab.model.recursive import Recursive, tree_levels
from rnnlab.model.regularization import Dropout, Normalised, Sparse
from rnnlab.model.residual import Projection, Residual, residual_blocks
from rnnlab.model.self_attention import SelfAttention
from rnnlab.model.sequence_model import Model
from rnnlab.model.structural_rnn import Group, Structural
from rnnlab.model.trainable import Trainable

__all__ = [
    "Bidirectional",
    "Cell",
    "Classification",
    "Dropout",
    "Embedding",
    "EncoderDecoder",
    "Features",
    "Group",
    "Masked",
    "MinGRU",
    "Model",
    "NextEvent",
    "Normalised",
    "OneHot",
    "OneSlope",
    "Projection",
    "Ranking",
    "Recurrent",
    "Recursive",
    "Regression",
    "Residual",
    "SelfAttention",
    "Sparse",
    "Stack",
    "Structural",
    "Trainable",
    "residual_blocks",
    "tree_levels",
]
