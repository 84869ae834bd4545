"""Durable background jobs. The `jobs` table is the record; a DBOS queue hands the work to workers."""
