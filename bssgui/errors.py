"""The error that people are meant to read."""


class InputError(ValueError):
    """A file, option or device cannot be used. The message names the cause in the user's words."""
