"""The `rnncourse` command, with which an instructor runs a course and an author builds the book."""
