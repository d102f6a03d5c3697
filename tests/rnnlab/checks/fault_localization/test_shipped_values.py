"""The reference values that students receive."""

import numpy as np
import pytest

from rnnlab.checks.fault_localization.reference_values import VALUES_DIRECTORY, load_intermediates
from rnnref.tasks import TASKS


def test_the_files_hold_nothing_but_arrays():
    arrays = [array for name in TASKS for entry in load_intermediates(name) for array in entry]
    assert {type(array) for array in arrays} == {np.ndarray, type(None)}


def test_they_add_under_3_mb_to_a_bundle():
    assert sum(path.stat().st_size for path in VALUES_DIRECTORY.iterdir()) < 3_000_000


@pytest.mark.parametrize("name", ["lstm_step_backward", "bptt", "adam"])
def test_their_order_is_by_size_and_not_that_of_the_code(name):
    sizes = [sum(a.size for a in entry if a is not None) for entry in load_intermediates(name)]
    assert sizes == sorted(sizes, reverse=True)
