"""Alembic migrations, shipped in the wheel. Revisions are numbered in order."""

VERSION_TABLE = "paxcast_version"  # not Alembic's usual name, which another program in the database may use

HEAD = "0008"
"""The latest revision, stated here so that an up-to-date database opens without loading Alembic."""
