"""The record of what models_8c0ded2.tar.xz holds. It runs only on the packages of commit 8c0ded2.

For each model the archive has NAME.npz, as `rnnlab.save` wrote it, and NAME.expected.npz, with
the parameters, a batch and the outputs. manifest.json lists the models and the exported classes.
"""

import dataclasses
import json
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from test_saved_models import (
    ARCHIVE_PATH,
    STOCK_CELLS,
    USING,
    compute_outputs,
    leaky_step,
    leaky_step_backward,
)

import rnnlab
from rnnlab import (
    Bidirectional,
    Cell,
    Classification,
    Dropout,
    Embedding,
    EncoderDecoder,
    Features,
    Masked,
    MinGRU,
    Model,
    NextEvent,
    Normalised,
    OneHot,
    OneSlope,
    Projection,
    Ranking,
    Recurrent,
    Recursive,
    Regression,
    Residual,
    SelfAttention,
    Sparse,
    Stack,
    Structural,
    residual_blocks,
)
from rnnlab.perception import CTC, Answerer, Captioner, Patches, Recogniser

RNG = np.random.default_rng(0)
MASK = np.arange(5)[:, None] < [5, 2, 4]
TOKENS = Masked(RNG.integers(1, 5, (5, 3)) * MASK, MASK)
VECTORS = Masked(RNG.standard_normal((5, 3, 4)) * MASK[..., None], MASK)
NODES, CLIPS = RNG.standard_normal((5, 3, 4)), RNG.random((5, 3, 4, 4))
LABELS, NUMBERS = np.array([[1, 0, 2]]), RNG.standard_normal((1, 3, 2))
EVENTS = np.dstack([RNG.random((5, 3)), RNG.integers(0, 2, (5, 3))])
CAPTIONS = Masked(TOKENS.values * np.roll(MASK, -1, axis=0) * (np.arange(5) < 4)[:, None], MASK)
CHILD_OFFSETS = np.array([[0, 0], [0, 0], [2, 1], [0, 0], [2, 1]])
TREES = np.dstack([NODES[..., :2], np.stack([CHILD_OFFSETS] * 3, axis=1)])
NOTES = {
    "alphabet": "循环 é\n",
    "mean": np.float32(0.5),
    "scales": np.array([1.5, 2.0]),
    "settings": {"window": (3, 4), "changes": True, "source": None},
}

GRU, WORDS, ENCODER = Recurrent("gru", 2), Embedding(5, 4), Patches(4, 2, 2, 2)
BIDIRECTIONAL = Bidirectional(GRU)
PROJECTED = Stack([BIDIRECTIONAL, Projection(4)])
GRAPH = ("arm", "arm", "spine"), [(0, 2), (1, 2), (0, 1)]
CUSTOM_SIZES = {"state_parts": 2, "vectors": {"decay": (1, 0.5)}}
CUSTOM_CELL = Cell(leaky_step, leaky_step_backward, **CUSTOM_SIZES)
NAMED_CELL = Cell("leaky_step", "leaky_step_backward", **CUSTOM_SIZES)
STOCK_FUNCTION_CELL = Cell(USING.lstm_step, USING.lstm_step_backward, 4, 2, keeps=1)

# With at="end", 8c0ded2 read the reverse direction at the first step only if a Bidirectional was
# the top layer, under Dropout, Sparse or Normalised at most. Otherwise it read the last step.
END_BODIES = {
    "bidirectional": BIDIRECTIONAL,
    "wrapped": Dropout(Normalised(Sparse(BIDIRECTIONAL, 0.01)), 0.2, per_sequence=True),
    "stacked": Stack([BIDIRECTIONAL, BIDIRECTIONAL]),
    "bidirectional_stack": Bidirectional(Stack([GRU, Projection(2)])),
    "under_recurrent": Stack([BIDIRECTIONAL, GRU]),
    "residual": Residual(BIDIRECTIONAL),
    "residual_on_bidirectional": Stack([BIDIRECTIONAL, Dropout(Residual(BIDIRECTIONAL), 0.1)]),
    "residual_projected": Residual(PROJECTED),
    "under_residual_projection": Stack([BIDIRECTIONAL, Residual(Projection(4, relu=True))]),
    "under_residual_recurrent": Stack([BIDIRECTIONAL, Residual(Recurrent("rnn", 4))]),
    "residual_blocks": residual_blocks(BIDIRECTIONAL, 4, 2),
    "projected": PROJECTED,
    "projected_normalised": Normalised(PROJECTED),
}
GRAPH_END_BODIES = {
    "structural": Structural(BIDIRECTIONAL, *GRAPH),
    "structural_projected": Structural(PROJECTED, *GRAPH),
    "projected_structural": Stack([Structural(BIDIRECTIONAL, *GRAPH), Projection(3)]),
    "bidirectional_structural": Bidirectional(Structural(GRU, *GRAPH, temporal=False)),
}


def list_cases():
    """Return {name: (model, xs, ys)}. A name that ends in "float32" selects that dtype."""
    cases = {}

    def add_model(name, parts, xs, ys, kind=Model):
        cases[name] = kind(*parts, USING), xs, ys

    for cell in sorted(STOCK_CELLS):
        add_model(cell, (OneHot(5), Recurrent(cell, 3), Classification(5)), TOKENS, TOKENS)
    for name, body in {
        "custom_cell": Recurrent(CUSTOM_CELL, 3),
        "named_cell_float32": Recurrent(NAMED_CELL, 3),
        "stock_function_cell": Recurrent(STOCK_FUNCTION_CELL, 2, keep_bias=1.0, drop_state=0.3),
        "min_gru": MinGRU(3, keep_bias=1.0),
        "attention_without_rotation": SelfAttention(3, rotary=False),
        "transformer_float32": residual_blocks(SelfAttention(4, heads=2), 4, 1),
        "residual_bidirectional_steps": Residual(BIDIRECTIONAL),
    }.items():
        add_model(name, (Dropout(WORDS, 0.1), body, Classification(5)), TOKENS, TOKENS)
    end_head = Classification(3, "end")
    for name, body in END_BODIES.items():
        add_model(f"end_{name}", (Features(4), body, end_head), VECTORS, LABELS)
    for name, body in GRAPH_END_BODIES.items():
        add_model(f"end_{name}", (Features(4), body, Regression(2, "end")), NODES, NUMBERS)
    stacked_input = Stack([WORDS, BIDIRECTIONAL])
    add_model("end_in_input", (stacked_input, Projection(3), end_head), TOKENS, LABELS)
    add_model("ranking", (Normalised(WORDS), BIDIRECTIONAL, Ranking()), TOKENS, LABELS)
    add_model("ranking_projected_float32", (WORDS, PROJECTED, Ranking()), TOKENS, LABELS)
    add_model("mean", (Features(4), PROJECTED, Regression(2, "mean")), VECTORS, NUMBERS)
    add_model("structural", (Features(4), Structural(GRU, *GRAPH), Regression(4)), NODES, NODES)
    add_model("recursive", (Features(4), Recursive(3), end_head), TREES, LABELS)
    dropped_input = Dropout(Features(4), 0.5)
    add_model("recursive_dropout", (dropped_input, Recursive(3), end_head), TREES, LABELS)
    add_model("video", (ENCODER, GRU, end_head), CLIPS, LABELS)
    add_model("next_event", (Features(4), GRU, NextEvent(4)), VECTORS, EVENTS)
    add_model("one_slope", (Features(4), GRU, NextEvent(4)), VECTORS, EVENTS, OneSlope)
    end_event = NextEvent(4, "end")
    add_model("one_slope_end", (Features(4), PROJECTED, end_event), VECTORS, EVENTS[:1], OneSlope)
    transcripts = Masked(np.array([[1, 2, 3], [2, 0, 3]]), np.array([[1, 1, 1], [1, 0, 1]], bool))
    add_model("recogniser", (Features(4), BIDIRECTIONAL, CTC(4)), VECTORS, transcripts, Recogniser)
    for score, suffix in ((None, "plain"), ("dot", "dot"), ("additive", "additive_float32")):
        model = EncoderDecoder(5, 5, 3, 4, score, USING)
        cases[f"encoder_decoder_{suffix}"] = model, TOKENS.values, CAPTIONS
    for name, options in {
        "captioner_float32": {},
        "captioner_at_start": {"at_steps": False},
        "captioner_at_steps": {"at_start": False},
    }.items():
        cases[name] = Captioner(ENCODER, WORDS, 3, USING, **options), CLIPS[0], CAPTIONS
    questions = Answerer.pack(CLIPS[0], TOKENS.values)
    cases["answerer"] = Answerer(ENCODER, WORDS, 3, USING, M=4, K=3), questions, LABELS[0]
    return cases


def write_case(directory, name, model, xs, ys):
    """Write the model's two files, and return its entry in the manifest."""
    dtype = "float32" if name.endswith("float32") else "float64"
    # Multiples of 1/16 compress well. The noise makes every bias and gain affect the outputs.
    params = {
        key: (np.round(16 * (value + 0.3 * RNG.standard_normal(value.shape))) / 16).astype(dtype)
        for key, value in model.init(RNG).items()
    }
    path = directory / f"{name}.npz"
    rnnlab.save(path, model, params, **(NOTES if dtype == "float32" else {}))
    groups = {"params": params, "outputs": compute_outputs(model, params, xs, ys)}
    for key, batch in {"xs": xs, "ys": ys}.items():
        groups[key] = batch._asdict() if isinstance(batch, Masked) else {"values": batch}
    arrays = {f"{group}/{k}": v for group, values in groups.items() for k, v in values.items()}
    np.savez(directory / f"{name}.expected.npz", **arrays)
    return {"kind": type(model).__name__, "dtype": dtype, "notes": rnnlab.load(path, USING)[2]}


def write_archive():
    assert rnnlab.storage.FORMAT == 1, "Run this with the packages of commit 8c0ded2."
    exported = [
        name
        for package in (rnnlab.model, rnnlab.perception)
        for name in package.__all__
        if dataclasses.is_dataclass(getattr(package, name))
    ]
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        models = {name: write_case(directory, name, *case) for name, case in list_cases().items()}
        manifest = json.dumps({"exported": exported, "models": models}, indent=1)
        (directory / "manifest.json").write_text(manifest)
        with tarfile.open(ARCHIVE_PATH, "w:xz", format=tarfile.USTAR_FORMAT) as archive:
            for path in sorted(directory.iterdir()):
                member = tarfile.TarInfo(path.name)
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    archive.addfile(member, file)


if __name__ == "__main__":
    write_archive()
