"""Alembic migrations, shipped in the wheel and run by every command."""
