"""How long computations report on themselves."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done, from 0 to 1, and what is happening. It raises to cancel, so call it at least every second."""


def silent(share: float, activity: str) -> None:
    """Report to nobody."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Give one stage of the work the stretch of `progress` from `start` to `end`."""
    return lambda share, activity: progress(start + share * (end - start), activity)
