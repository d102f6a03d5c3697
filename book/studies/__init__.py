"""The book's baselines, models and long experiments.

This package is public, so it contains no graded function and never imports the reference. A
function that builds a model or a batch takes the graded functions as `using`, as `rnnlab.Model`
does. A function that receives a model calls those in `model.using`.
"""

from typing import Any

Functions = Any  # a module or namespace that has the graded functions as attributes
Metrics = dict[str, Any]  # measurements by name; the names are keys in book/results/*.json
