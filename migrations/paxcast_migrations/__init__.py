"""Alembic migrations, shipped in the wheel. Revisions are numbered in order."""

HEAD = "0008"
"""The latest revision, stated here so that an up-to-date database opens without loading Alembic."""
