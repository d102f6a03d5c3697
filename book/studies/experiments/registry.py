"""Declaring a long experiment, and running one of its trials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from studies import Functions, Metrics

Settings = dict[str, Any]  # JSON-serialisable
Trial = Callable[..., Metrics]  # trial(seed, using, steps=..., **settings)


@dataclass(frozen=True)
class Experiment:
    """A trial, and the seeds and settings that it is run with."""

    trial: Trial
    seeds: list[int]
    settings: Settings
    arms: dict[str, Settings]  # the conditions compared, each with the settings that it overrides

    def run(self, arm: str, seed: int, *, using: Functions, **overrides: Any) -> Metrics:
        """Run the trial of `arm` for `seed`, with `overrides` in place of those settings.

        `using` must be hashable, as a module is: trials cache the runs that their seeds share.
        """
        return self.trial(seed, using, **self.settings | self.arms[arm] | overrides)


EXPERIMENTS: dict[str, Experiment] = {}


def experiment(
    arms: dict[str, Settings], seeds: int = 5, *, name: str = "", **settings: Any
) -> Callable[[Trial], Trial]:
    """Return a decorator that registers a trial for `arms` and the seeds range(`seeds`).

    `name` defaults to the trial's own, and lets one trial serve several experiments.
    `settings` must include `steps`, the number of updates, which the tests reduce for a smoke test.
    """

    def register_trial(trial: Trial) -> Trial:
        EXPERIMENTS[name or trial.__name__] = Experiment(trial, list(range(seeds)), settings, arms)
        return trial

    return register_trial
