"""Listing and switching model versions, and refitting those that an earlier release saved."""
