"""Group and order the attempts that were imported from an LMS."""

from collections import defaultdict
from typing import Any

from nbgrader.api import Gradebook

from rnncourse.database.schema import Attempt
from rnncourse.roster.groups import load_group_members


def group_attempts(
    gradebook: Gradebook, assignment_name: str
) -> dict[tuple[str, ...], list[Attempt]]:
    """Return the attempts at `assignment_name` in import order, by the ids of a group's members.

    A student who is in no group is a group of one.
    """
    members, attempts = load_group_members(gradebook, assignment_name), defaultdict(list)
    query = gradebook.db.query(Attempt).filter_by(assignment=assignment_name)
    for attempt in query.order_by(Attempt.id):
        attempts[tuple(members.get(attempt.student_id, [attempt.student_id]))].append(attempt)
    return attempts


def select_latest_attempt(attempts: list[Attempt]) -> Attempt:
    """Return the latest of `attempts`, which are in import order.

    The LMS's order takes precedence, so that importing an old download changes nothing.
    """
    latest = attempts[0]
    for attempt in attempts[1:]:
        if not any(new < old for new, old in get_shared_order_keys(attempt, latest)):
            latest = attempt
    return latest


def get_shared_order_keys(first: Attempt, second: Attempt) -> list[tuple[Any, Any]]:
    """Return a pair for each attachment id or time that both `first` and `second` have."""
    pairs = [
        (first.attachment_id, second.attachment_id),
        (first.local_time, second.local_time),
        (first.utc_time, second.utc_time),
    ]
    return [pair for pair in pairs if all(pair)]
