"""Errors that users can mend."""


class SelfsenseError(Exception):
    """A mistake in the input. The message is one line: the cause, then the way out."""


class NothingToLearnError(SelfsenseError):
    """The recording is readable but cannot teach a model."""
