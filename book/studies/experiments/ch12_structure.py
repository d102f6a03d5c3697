"""Chapter 12: trees, events and graphs. Seed 0's validation loss selects the hyperparameters."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product
from typing import Any

from rnnlab import Model, Run
from rnnlab.data import events, expressions, motion
from studies import Functions, Metrics, event_simulation, hawkes, structure_models
from studies.experiments.registry import experiment
from studies.model_training import count_params, select_best

_train_expression_model = cache(structure_models.train_expression_model)
_train_motion_model = cache(structure_models.train_motion_model)


def _search_grid(
    train: Callable[..., tuple[Any, Run]], seed: int, **grid: list[Any]
) -> tuple[Any, Run, Metrics]:
    """Return `train(seed=seed, **setting)` for the best setting in `grid`, and the selection."""
    setting, losses = select_best(
        [dict(zip(grid, values)) for values in product(*grid.values())],
        lambda setting: min(train(seed=0, **setting)[1].validation.values()),
    )
    model, run = train(seed=seed, **setting)
    selection = {"tried": losses, "parameters": count_params(run.best), "best_step": run.best_step}
    return model, run, setting | selection


@experiment(
    {
        "bag of tokens": {"form": "bag", "H": 128},
        "LSTM, postfix": {"form": "postfix", "H": 44},
        "LSTM, brackets": {"form": "infix", "H": 44},
        "recursive, wrong tree": {"form": "balanced", "H": 48},
        "recursive": {"form": "tree", "H": 48},
    },
    seeds=3,
    steps=4000,
    rates=[0.005, 0.01, 0.02],
)
def structure_trees(
    seed: int, using: Functions, steps: int, rates: list[float], form: str, H: int
) -> Metrics:
    """Evaluate arithmetic expressions encoded in `form`, and test at each number of operators."""
    train = partial(_train_expression_model, form, H, steps=steps, using=using)
    model, run, metrics = _search_grid(train, seed, rate=rates)
    batches = {
        size: structure_models.encode_expressions(group, form)
        for size, group in expressions.expressions().test.items()
    }
    return metrics | {
        "accuracy": [
            float((model.predict(run.best, xs).argmax(axis=-1) == ys).mean())
            for xs, ys in batches.values()
        ],
        "curve": list(run.validation.values()),
        "answers": model.predict(run.best, batches[6][0])[0, :8].argmax(axis=-1),
    }


@cache
def _load_events(process: str, using: Functions) -> events.Events:
    return (
        events.tremors()
        if process == "tremors"
        else event_simulation.simulate_process(process, using=using)[0]
    )


@cache
def _train_event_model(
    process: str, has_floor: bool, using: Functions, **settings: Any
) -> tuple[Model, Run]:
    return structure_models.train_event_model(
        _load_events(process, using), has_floor, H=16, using=using, **settings
    )


@cache
def _tune_event_baseline(process: str, model: str, steps: int, using: Functions) -> Metrics:
    """Return the test losses of a Poisson or Hawkes `model` at its best decays. It has no seed."""
    decay_sets = [[0.1], [1.0], [3.0], [10.0], [100.0], [0.1, 1.0, 10.0, 100.0, 1000.0]]
    data, use_calendar = _load_events(process, using), "clock" in model
    candidates = [
        (hawkes.fit_and_evaluate(data, decays, use_calendar, 2 * steps, using=using), decays)
        for decays in (decay_sets if "Hawkes" in model else [[]])
    ]
    losses, decays = min(candidates, key=lambda pair: sum(pair[0]["validation"].values()))
    return losses["test"] | {"decays": decays}


_EVENT_MODELS = ["Poisson", "Hawkes", "recurrent", "recurrent, floor"]


@experiment(
    {
        f"{process}: {model}": {"process": process, "model": model}
        for process in ("exciting", "correcting")
        for model in _EVENT_MODELS
    }
    | {
        f"tremors: {model}": {"process": "tremors", "model": model, "steps": 300}
        for model in [*_EVENT_MODELS[:2], "Poisson, clock", "Hawkes, clock", *_EVENT_MODELS[2:]]
    },
    seeds=3,
    steps=1000,
    cells=["relu", "gru"],
    rates=[0.003, 0.01, 0.03],
)
def structure_events(
    seed: int, using: Functions, steps: int, cells: list[str], rates: list[float],
    process: str, model: str,
) -> Metrics:  # fmt: skip
    """Fit `model` to the events of `process`, and return its test losses for times and marks."""
    if "recurrent" not in model:
        return _tune_event_baseline(process, model, steps, using)
    train = partial(_train_event_model, process, "floor" in model, using, steps=steps)
    network, run, metrics = _search_grid(train, seed, cell=cells, rate=rates)
    xs, ys = _load_events(process, using).sequence("test")
    outputs = network.predict(run.best, xs)[-len(ys) :]
    losses = event_simulation.compute_losses(network.head, outputs, ys, using=using)
    return losses | metrics | {"c": run.best["c"]}


@experiment(
    {
        "independent LSTMs": {"design": "independent", "H": 34},
        "temporal edges only": {"design": "temporal", "H": 24},
        "one LSTM for all": {"design": "whole", "H": 64},
        "Structural-RNN, unshared": {"design": "unshared", "H": 12},
        "Structural-RNN": {"design": "structural", "H": 16},
    },
    seeds=3,
    steps=500,
    noises=[0.05, 0.2],
    rates=[0.005, 0.015],
)
def structure_motion(
    seed: int, using: Functions, steps: int, noises: list[float], rates: list[float],
    design: str, H: int,
) -> Metrics:  # fmt: skip
    """Track a body with an occluded limb by a model of `design`, and return its test errors."""
    train = partial(_train_motion_model, design, H, steps=steps, using=using)
    predict, _, metrics = _search_grid(train, seed, noise=noises, rate=rates)
    xs, ys = motion.held_out("test")
    predictions = predict(xs)
    limb_errors = [
        motion.errors(xs[:, k::4], ys[:, k::4], predictions[:, k::4])["hidden"] for k in range(4)
    ]
    return motion.errors(xs, ys, predictions) | metrics | {"limbs": limb_errors}
