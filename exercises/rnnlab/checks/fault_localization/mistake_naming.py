"""Find the catalogued mistake that an answer makes once its other bugs are repaired."""

from rnnlab.checks.execution import CallOutcome
from rnnlab.checks.fingerprint import Fingerprint, compute_fingerprint, is_same_digest
from rnnlab.checks.task_cases import Task


def identify_mistake(task: Task, outcomes: list[CallOutcome | None], is_masked: bool) -> str | None:
    """Return the id of the one mistake of `task` that gives `outcomes`, of which some may be None.

    If `is_masked`, a substitution may have made correct an array that the mistake gets wrong.
    """
    actual, correct = (
        _select_cases(compute_fingerprint(items), outcomes)
        for items in (
            [outcome or CallOutcome() for outcome in outcomes],
            [CallOutcome(case.expected) for case in task.cases],
        )
    )
    is_right = [False] * len(actual)
    if is_masked and len(correct) == len(actual):
        is_right = list(map(is_same_digest, actual, correct))
    matching_ids = [
        mistake.id
        for mistake in task.mistakes
        if len(digests := _select_cases(mistake.fingerprint, outcomes)) == len(actual)
        and all(map(max, is_right, map(is_same_digest, actual, digests)))
    ]
    return matching_ids[0] if len(matching_ids) == 1 and not all(is_right) else None


def _select_cases(fingerprint: Fingerprint, outcomes: list[CallOutcome | None]) -> Fingerprint:
    indices = [index for index, outcome in enumerate(outcomes) if outcome]
    return [digest for digest in fingerprint if digest[0][0] in indices]
