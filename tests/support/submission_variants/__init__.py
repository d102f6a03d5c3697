"""Synthetic variants of a submission of one assignment. A variant's key is its student id."""

ASSIGNMENT, NOTEBOOK_FILE, STEP_TASK = "04_lstm", "04_lstm.ipynb", "lstm_step"


def write_submission(course, student_id, files, directory_name=ASSIGNMENT):
    """Write `files` into the student's directory in `submitted/`, and return that directory."""
    directory = course / "submitted" / student_id / directory_name
    directory.mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(data)
    return directory
