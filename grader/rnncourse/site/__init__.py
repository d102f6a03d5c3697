"""The site and the PDF. This module imports nothing, because every chapter's kernel loads it."""
