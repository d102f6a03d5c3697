"""Why the code extracted from a notebook may not behave as it did in the student's kernel."""

from enum import Enum


class Uncertainty(Enum):
    """A reason for manual review. Its value is the template of its sentence in the feedback."""

    # Found by `notebook_program`, before any code runs
    TRAINING = "It may depend on a cell that trains a model, which grading does not repeat."
    NEWER_SYNTAX = "It may depend on a cell that needs a newer Python than the autograder's."
    AMBIGUOUS_MODULE = "It imports a submitted module that cannot be read, or has several versions."
    MAGIC = "It may depend on an IPython magic that grading cannot reproduce."
    # Found by `grading.manual_review`, after a failure
    OTHER_FILES = "It uses a data file or an earlier answer, which may differ from the notebook's."
    ENVIRONMENT_ERROR = "It may depend on a module, a file or a permission that grading lacks."
    INCONCLUSIVE_TERMINATION = "The cause may be another cell or the grading machine."
    READS_ENVIRONMENT = (
        "It catches exceptions or reads the machine's state, so it may differ elsewhere."
    )
    UNDEFINED_NAME = (
        "It uses a name that no cell defines, but that a deleted cell may have defined."
    )
    REDEFINED_NAME = "It depends on {name}, which more than one statement sets."
    FAILED_STATEMENT = "A statement that it may depend on raised an exception."
    NEWER_LIBRARY = "It may use a function of a newer Python than the autograder's."
    # Found by `grading.task_scoring`
    SAVED_SCORE_IS_HIGHER = (
        "The notebook's saved output shows a better result. It may come from code that was since "
        "changed or deleted, and it is no proof by itself."
    )
    INACTIVE_DEFINITION = "Its definition is in a comment or in a text cell."

    def format_sentence(self, redefined_name: str = "") -> str:
        """Return the sentence for the feedback. Only REDEFINED_NAME uses `redefined_name`."""
        return self.value.format(name=redefined_name)
