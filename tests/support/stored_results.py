"""Reading the results that `rnncourse reproduce` has stored in book/results/."""

import json
from pathlib import Path

import numpy as np

RESULTS_DIRECTORY = Path(__file__).parents[2] / "book/results"


def load_results(name):
    """Return the seeds, settings, arms and runs of the experiment `name`."""
    return json.loads((RESULTS_DIRECTORY / f"{name}.json").read_text("utf-8"))


def load_runs(name):
    """Return {arm: each seed's metrics} for the experiment `name`."""
    return load_results(name)["runs"]


def load_metric(name, metric):
    """Return {arm: an array of `metric` by seed}, for the arms of `name` that have it."""
    return {
        arm: np.array([run[metric] for run in runs])
        for arm, runs in load_runs(name).items()
        if metric in runs[0]
    }
