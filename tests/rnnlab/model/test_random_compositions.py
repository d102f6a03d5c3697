"""Every seeded random model is rejected with its cause, or computes what its parts describe."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rnnlab
import rnnref
from rnnlab import Masked
from rnnlab.argument_validation import ArgumentError
from rnnlab.perception import Patches

MODEL_COUNT = 120
T, B, WIDTH, CLASS_COUNT = 5, 4, 4, 3
CELLS = "rnn", "relu", "layer_norm_rnn", "lstm", "peephole", "coupled", "gru", "gru_before"
CHILD_OFFSETS = np.array([[0, 0], [0, 0], [2, 1], [0, 0], [2, 1]])
# For each parameter that an error may name, the parts that the model must then contain.
REJECTIONS = {
    "Bidirectional.layer": ["Bidirectional"],
    "Residual.layer": ["Residual"],
    "Structural.layer": ["Structural", "Residual"],
    "Normalised.layer": ["Normalised"],
    "Recursive": ["Recursive"],
}

pytestmark = pytest.mark.slow


class RandomModel:
    """The model, parameters and batch of one seed. `drop_probability` does not affect the rest."""

    def __init__(self, seed, drop_probability):
        self.rng, self.drop_probability = np.random.default_rng(seed), drop_probability
        self.part_names = set()
        self.is_tree, self.is_graph = self.rng.random() < 0.15, False

    def choose(self, *options):
        return options[self.rng.integers(len(options))]

    def make_part(self, name, *args, **kwargs):
        self.part_names.add(name)
        return getattr(rnnlab, name)(*args, **kwargs)

    def wrap_outputs(self, part):
        name, args = self.choose(
            ("Dropout", (self.drop_probability, self.choose(False, True))),
            ("Sparse", (0.05,)),
            ("Normalised", ()),
        )
        return self.make_part(name, part, *args)

    def make_leaf(self, width):
        return self.choose(
            rnnlab.Recurrent(self.choose(*CELLS), width, drop_state=self.drop_probability),
            rnnlab.Recurrent(self.choose("lstm", "gru"), width),
            rnnlab.MinGRU(width),
            rnnlab.SelfAttention(width, rotary=self.choose(False, True)),
            rnnlab.Projection(width, relu=self.choose(False, True)),
        )

    def make_layer(self, depth):
        if depth == 0:
            return self.make_leaf(WIDTH)
        inner = self.make_layer(depth - 1)
        kind = self.choose("wrap", "stack", "project", "both", "both", "skip", "blocks", "graph")
        if kind == "both":
            return self.make_part("Bidirectional", self.choose(inner, self.make_leaf(WIDTH)))
        if kind == "stack":
            return rnnlab.Stack([inner, self.make_layer(depth - 1)])
        if kind == "project":
            return rnnlab.Stack([inner, rnnlab.Projection(WIDTH)])
        if kind == "skip":
            halves = self.make_part("Bidirectional", rnnlab.Recurrent("gru", WIDTH // 2))
            return self.make_part("Residual", self.choose(inner, halves))
        if kind == "blocks":
            self.part_names |= {"Residual", "Normalised"}
            return rnnlab.residual_blocks(inner, WIDTH, 1)
        if kind == "graph" and not self.is_graph:
            self.is_graph = True
            return self.make_part("Structural", inner, ("a", self.choose("a", "b")), [(0, 1)])
        return self.wrap_outputs(inner)

    def build_model(self):
        rng = self.rng
        vectors, tokens = rng.standard_normal((T, B, WIDTH)), rng.integers(0, WIDTH, (T, B))
        input_layer, self.xs = self.choose(
            (rnnlab.Features(WIDTH), vectors),
            (rnnlab.OneHot(WIDTH), tokens),
            (rnnlab.Embedding(WIDTH, WIDTH), tokens),
            (Patches(3, 2, 1, 1), rng.random((T, B, 3, 3))),
        )
        body = self.make_layer(rng.integers(1, 4))
        if self.is_tree:
            vectors[..., -2:] = CHILD_OFFSETS[:, None]
            if rng.random() < 0.8:
                input_layer, self.xs = rnnlab.Features(WIDTH), vectors
            body = rnnlab.Stack([self.make_part("Recursive", WIDTH), body])
        if rng.random() < 0.5:
            input_layer = self.wrap_outputs(input_layer)

        at = self.choose("steps", "end", "end", "mean")
        shape = (T if at == "steps" else 1, B)
        labels = rng.integers(0, CLASS_COUNT, shape)
        head, self.ys = self.choose(
            (rnnlab.Classification(CLASS_COUNT, at), labels),
            (rnnlab.Regression(2, at), rng.standard_normal((*shape, 2))),
            (rnnlab.Ranking(at=at), rng.standard_normal(shape)),
            (rnnlab.NextEvent(2 + CLASS_COUNT, at), np.dstack([rng.random(shape), labels])),
        )
        # Padding is before, within and after sequences. A graph takes none.
        self.mask = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [1, 0, 1, 0, 1]]).T
        if self.is_tree:
            self.mask = np.arange(T)[:, None] < [5, 3, 1, 5]
        self.mask = self.mask.astype(bool) | self.is_graph

        self.model = rnnlab.Model(input_layer, body, head, rnnref)
        self.params = {  # a positive bias keeps ReLU units active
            name: value + 0.1 * rng.standard_normal(value.shape) + name.endswith(("b", "b_C"))
            for name, value in self.model.init(rng).items()
        }
        self.model.predict(self.params, Masked(self.xs, self.mask))
        return self

    def compute_gradients(self, params, xs, ys):
        self.model.noise = np.random.default_rng(0)
        return self.model.gradients(params, xs, ys)[:2]


@pytest.fixture(scope="module")
def outcomes():
    """For each seed, the RandomModel and the parameter that its error named, if any."""
    results = []
    for seed in range(MODEL_COUNT):
        case, parameter = RandomModel(seed, 0.0), None
        try:
            case.build_model()
        except ArgumentError as error:
            parameter = error.parameter
        results.append((case, parameter))
    return results


@pytest.fixture(scope="module")
def accepted(outcomes):
    return {seed: case for seed, (case, parameter) in enumerate(outcomes) if parameter is None}


def test_most_models_are_accepted_and_each_rejection_names_its_cause(outcomes, accepted):
    for seed, (case, parameter) in enumerate(outcomes):
        if parameter is not None:
            assert case.part_names >= set(REJECTIONS[parameter]), (seed, parameter)
    assert len(accepted) > 0.7 * MODEL_COUNT
    covered = set().union(*(case.part_names for case in accepted.values()))
    assert covered == set().union(*REJECTIONS.values(), {"Dropout", "Sparse"})


def test_gradients_match_central_differences_with_dropout(accepted):
    epsilon = 1e-6
    for seed in accepted:
        case = RandomModel(seed, 0.2).build_model()
        batch = Masked(case.xs, case.mask), case.ys
        grads = case.compute_gradients(case.params, *batch)[1]
        assert grads.keys() == case.params.keys(), seed
        direction = {name: case.rng.standard_normal(grads[name].shape) for name in grads}
        above, below = (
            case.compute_gradients(
                {name: value + step * direction[name] for name, value in case.params.items()},
                *batch,
            )[0]
            for step in (epsilon, -epsilon)
        )
        derivative = sum(np.sum(grads[name] * direction[name]) for name in grads)
        assert derivative == pytest.approx((above - below) / (2 * epsilon), 1e-5, 1e-6), seed


def test_every_parameter_gets_a_gradient(accepted):
    for seed, case in accepted.items():
        grads = case.compute_gradients(case.params, Masked(case.xs, case.mask), case.ys)[1]
        # A shift of all scores does not change their order.
        shifts = ("b", "b_C", "beta", "c") if isinstance(case.model.head, rnnlab.Ranking) else ()
        unreached = [name for name in grads if not grads[name].any() and not name.endswith(shifts)]
        assert not unreached, (seed, case.model)


def test_padded_batch_matches_its_sequences_whatever_the_padding_holds(accepted):
    def fill_padding(values, mask):
        filled = values.copy()
        filled[~mask] = np.nan if values.dtype.kind == "f" else -1
        return filled

    for seed, case in accepted.items():
        is_per_step = case.model.head.at == "steps"
        xs = Masked(fill_padding(case.xs, case.mask), case.mask)
        ys = fill_padding(case.ys, case.mask) if is_per_step else case.ys
        predictions, results = case.model.predict(case.params, xs), []
        for columns in np.arange(B).reshape(-1, 2 if case.is_graph else 1):
            real = case.mask[:, columns[0]]
            steps = real if is_per_step else slice(None)
            sequence = case.xs[real][:, columns]
            expected = case.model.predict(case.params, sequence)
            assert_allclose(predictions[steps][:, columns], expected, 0, 1e-9, False, str(seed))
            results.append(case.compute_gradients(case.params, sequence, ys[steps][:, columns]))
        loss, grads = case.compute_gradients(case.params, xs, ys)
        if isinstance(case.model.head, rnnlab.Ranking):  # its loss compares the sequences
            results = [case.compute_gradients(case.params, Masked(case.xs, case.mask), case.ys)]
        assert loss == pytest.approx(sum(result[0] for result in results)), seed
        for name, grad in grads.items():
            expected = sum(result[1][name] for result in results)
            assert_allclose(grad, expected, 1e-7, 1e-8, False, f"{seed} {name}")


def test_model_survives_save_and_load_in_float32(accepted, tmp_path):
    for seed, case in accepted.items():
        params = {name: value.astype(np.float32) for name, value in case.params.items()}
        rnnlab.save(path := tmp_path / f"{seed}.npz", case.model, params)
        model, loaded, _ = rnnlab.load(path, rnnref)
        xs = Masked(case.xs, case.mask)
        predictions = model.predict(loaded, xs)
        assert (model, predictions.dtype) == (case.model, np.float32), seed
        assert np.array_equal(predictions, case.model.predict(params, xs)), seed
