"""The share of labelled bugs that are located, on one of the benchmark's sets."""

import math
from collections import Counter

import pytest

from rnnlab.checks.fault_localization import locator
from support.wrong_answers import count_results, load_wrong_answers


@pytest.mark.slow
def test_most_bugs_are_located_and_few_findings_are_false(monkeypatch):
    monkeypatch.setattr(locator, "MAX_SECONDS", math.inf)  # so only the budget ends a search
    counts = Counter()
    for answer in load_wrong_answers("development_core_2"):
        counts.update(count_results(answer, answer.locate_faults()))
    assert counts["single located"] >= 0.9 * counts["single"] > 0
    assert counts["multiple located"] >= 0.7 * counts["multiple"] > 0
    assert counts["false"] <= 0.03 * counts["findings"]
