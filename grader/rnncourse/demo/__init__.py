"""Synthetic submissions, and `python -m rnncourse.demo`, which grades a class of them."""
