"""Marked events in continuous time, and a year of real ones.

The real ones are the earthquakes (mark 0) and quarry blasts (mark 1) that the Swiss Seismological
Service at ETH Zurich catalogued in 2023, without the 27 events of other types. They are read from
the package seismostats 1.0.1 on PyPI, which is under the AGPL-3.0 and states no separate terms for
the catalogue. None of its code is run.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rnnlab.data import downloads
from rnnlab.model.masks import Masked
from rnnlab.types import Array


@dataclass(frozen=True)
class Events:
    """B streams of T events, with two marks. Each is cut in time at the same steps."""

    times: Array  # (T, B), rising from 0
    marks: Array  # (T, B)
    ends: tuple[int, int]  # the steps at which the validation and the test targets begin
    day: float = 0.0  # the length of a day, if time 0 is the start of a Sunday and that matters

    @property
    def waits(self) -> Array:
        """The inter-event times: from the previous event, or from time 0."""
        return np.diff(self.times, axis=0, prepend=0)

    @property
    def xs(self) -> Array:
        """(T - 1, B, D): an event's mark, one-hot; the wait before it, and that wait's log; and
        with a `day`, the hour as a point on a circle, and whether it is the weekend."""
        columns = [self.marks == 0, self.marks == 1, self.waits, np.log(self.waits + 1e-4) / 4]
        if self.day:
            days = self.times / self.day
            columns += [np.sin(2 * np.pi * days), np.cos(2 * np.pi * days), (days + 1) % 7 < 2]
        return np.stack(columns, axis=-1)[:-1].astype(np.float32)

    @property
    def ys(self) -> Array:
        """(T - 1, B, 2): the wait for the next event, and its mark."""
        return np.stack([self.waits, self.marks], axis=-1)[1:]

    def span(self, part: str) -> slice:
        """Return the steps of "train", "validation" or "test"."""
        first, second = self.ends
        spans = {"train": (0, first), "validation": (first, second), "test": (second, None)}
        return slice(*spans[part])

    def sequence(self, part: str) -> tuple[Array, Array]:
        """Return xs from the first step, and the part's targets, which belong to the last steps."""
        span = self.span(part)
        return self.xs[: span.stop], self.ys[span]

    def windows(self, rng: "np.random.Generator", T: int, B: int) -> Iterator[tuple[Array, Masked]]:
        """Yield random training windows endlessly. The first quarter of each is a warm-up."""
        xs, ys = self.sequence("train")
        mask = np.tile(np.arange(T)[:, None] >= T // 4, B)
        while True:
            steps = np.arange(T)[:, None] + rng.integers(0, len(xs) - T + 1, B)
            streams = rng.integers(0, xs.shape[1], B)
            yield xs[steps, streams], Masked(ys[steps, streams], mask)


def tremors() -> Events:
    """Load 1,897 events, split 60/20/20. The time unit is 4 hours, near the mean interval."""
    package = downloads.fetch_package(downloads.SEISMOSTATS)
    (file,) = downloads.read_members(package, "seismostats/analysis/tests/data/catalog_sed.csv")
    table = csv.DictReader(io.StringIO(file.decode()))
    kinds, start = {"earthquake": 0, "quarry blast": 1}, np.datetime64("2023-01-01")
    rows = sorted((row for row in table if row["event_type"] in kinds), key=lambda row: row["time"])
    timestamps = np.array([row["time"] for row in rows], "datetime64[us]")
    seconds = np.round((timestamps - start) / np.timedelta64(1, "s"), 1)
    marks = np.array([kinds[row["event_type"]] for row in rows])
    return Events(seconds[:, None] / 14_400, marks[:, None], (1138, 1517), day=6.0)
