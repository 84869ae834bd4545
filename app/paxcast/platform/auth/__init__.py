"""API keys, their roles, and the audit log of what they did."""
