"""The order of attempts depends on the keys that an LMS supplies, and not on which LMS it is."""

from datetime import datetime

import pytest

from rnncourse.database.schema import Attempt
from rnncourse.submissions.attempts import select_latest_attempt

EARLIER, LATER = datetime(2030, 1, 1), datetime(2030, 1, 2)


@pytest.mark.parametrize(
    ("key", "low", "high"),
    [("attachment_id", 1, 2), ("local_time", EARLIER, LATER), ("utc_time", EARLIER, LATER)],
)
def test_the_order_of_the_lms_overrides_the_import_order(key, low, high):
    older, newer = Attempt(**{key: low}), Attempt(**{key: high})
    assert select_latest_attempt([older, newer]) is newer
    assert select_latest_attempt([newer, older]) is newer


def test_the_last_import_wins_if_no_key_is_shared():
    attempts = [Attempt(local_time=LATER), Attempt(utc_time=EARLIER)]
    assert select_latest_attempt(attempts) is attempts[1]
    assert select_latest_attempt(attempts[::-1]) is attempts[0]
