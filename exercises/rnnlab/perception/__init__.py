"""Models for images, video and speech. As in `rnnlab.Model`, graded functions come from `using`."""

from rnnlab.model.input_layers import Patches
from rnnlab.perception.ctc_lattice import Lattice
from rnnlab.perception.image_text_models import Answerer, Captioner
from rnnlab.perception.recogniser import CTC, Recogniser, edit_distance, word_error_rate

__all__ = [
    "CTC",
    "Answerer",
    "Captioner",
    "Lattice",
    "Patches",
    "Recogniser",
    "edit_distance",
    "word_error_rate",
]
