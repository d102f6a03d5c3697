"""Atomic changes to files, the journal that undoes them, and the zip reader."""
