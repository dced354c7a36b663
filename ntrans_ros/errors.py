"""The errors that name a mistake in what the user gave us."""


class NTransError(ValueError):
    """Bad input, settings or weights. The message is one line that names the cause."""


class UnusableStreamError(NTransError):
    """A fault of a whole stream and not of one frame, or a limit that was passed. A run over a bag stops at it."""
