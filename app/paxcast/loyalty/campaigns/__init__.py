"""Campaigns: lists that are kept, with a control group, and what came of them."""
