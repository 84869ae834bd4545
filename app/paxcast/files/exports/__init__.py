"""Tables as files that Excel opens properly and that import again unchanged."""
