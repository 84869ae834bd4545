"""The root of every error that Paxcast explains to its user."""


class PaxcastError(Exception):
    """Something that the user can act on. The message is shown to them as it is."""


class UnfitData(PaxcastError):
    """The data cannot support the method that was asked for."""
