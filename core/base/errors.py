"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something the user can mend. The message is one line that names the thing and the remedy."""


def explain(error: Exception) -> str:
    """Word one of the EXPECTED errors for a user."""
    if isinstance(error, MemoryError):
        return "Out of memory. Close other programs, or use a smaller size or fewer threads"
    if isinstance(error, ImportError):
        return f"A library did not load ({error}). Reinstall Mipscope, and check other add-ons that ship it"
    if isinstance(error, OSError):
        where = f'"{error.filename}": ' if error.filename else ""
        return f"{where}{error.strerror or error}. Check the path, its permissions and the free space"
    return " ".join(str(error).split())


EXPECTED = (InputError, OSError, MemoryError, ImportError)
