"""One module for each revision of the schema.

A released revision is frozen, so it imports nothing from rnncourse. To add one, give it the next
number and set `schema_upgrade.SCHEMA_REVISION` to that number.
"""
