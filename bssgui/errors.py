"""The error that people are meant to read."""


class InputError(ValueError):
    """A file, option or device cannot be used. The message names the cause in the user's words."""


def explain(error: Exception) -> str:
    """An error as one line. The system's own name the file, and leave out their number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
