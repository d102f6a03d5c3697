"""Helpers and data that tests share. Nothing here is a test."""
