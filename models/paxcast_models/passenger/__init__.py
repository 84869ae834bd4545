"""Which of today's low-value passengers will be high value one window later."""
