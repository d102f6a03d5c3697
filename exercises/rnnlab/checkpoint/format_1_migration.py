"""The migration of a saved model from format 1 to format 2."""

import json
from dataclasses import replace

from rnnlab.checkpoint import schema
from rnnlab.checkpoint.serialization import decode_part
from rnnlab.model import Bidirectional, Dropout, Normalised, Sparse, Stack, heads
from rnnlab.model.bidirectional_summary import align_layers
from rnnlab.model.part_interface import Part


def migrate_description(text: str) -> schema.Description:
    """Parse the format 1 about.json `text` into a description with the same predictions."""
    description = json.loads(text, object_hook=decode_part)
    name = description.setdefault("model", schema.FORMAT_1_DEFAULT_MODEL)
    values = description.pop(schema.FORMAT_1_FIELDS_KEY)
    fields = dict(zip(schema.MODEL_TYPES[name].attributes, values, strict=True))
    if "head" in fields and fields["head"].at == "end":
        parts = fields["input"], fields["body"]
        reads_both_ends = align_layers(parts) is not parts or parts[1].direction_pair_count
        if reads_both_ends and not _has_bidirectional_top(parts[1]):
            fields["head"] = replace(fields["head"], at=heads.LAST_STEP)
    return description | {"fields": fields, "arrays": [], "cells": []}


def _has_bidirectional_top(body: Part) -> bool:
    """Whether at="end" found the reverse direction in format 1. If not, it read the last step."""
    while isinstance(body, Stack | Dropout | Normalised | Sparse):
        body = body.sublayers[-1]
    return isinstance(body, Bidirectional)
