"""The spellings of one value. A parser takes a cell's text, and returns its value, returns None, or raises."""
