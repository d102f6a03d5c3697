"""The adapter for Canvas."""

from rnncourse.lms.adapters.canvas.adapter import ADAPTER

__all__ = ["ADAPTER"]
