"""The error that names a mistake in what the user gave us."""


class NTransError(ValueError):
    """Bad input, settings or weights. The message is one line that names the cause."""
