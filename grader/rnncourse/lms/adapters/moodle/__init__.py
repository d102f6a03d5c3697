"""The adapter for Moodle."""

from rnncourse.lms.adapters.moodle.adapter import ADAPTER

__all__ = ["ADAPTER"]
