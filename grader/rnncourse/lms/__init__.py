"""Import submissions from an LMS, and export grades and feedback to it.

Only `adapters/` knows any particular LMS. docs/lms.md gives each format and its source.
"""
